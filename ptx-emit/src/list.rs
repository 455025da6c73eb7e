//! Lists of arguments whose Rust types differ.

/// A list of things that convert into `T`: a tuple of up to twelve, `()`, an array, a slice or a `Vec`.
pub trait List<T> {
    /// The elements, in order.
    fn into_vec(self) -> Vec<T>;
}

impl<T, E: Into<T>, const N: usize> List<T> for [E; N] {
    fn into_vec(self) -> Vec<T> {
        self.into_iter().map(Into::into).collect()
    }
}

impl<T, E: Into<T>> List<T> for Vec<E> {
    fn into_vec(self) -> Vec<T> {
        self.into_iter().map(Into::into).collect()
    }
}

impl<T, E: Into<T> + Clone> List<T> for &[E] {
    fn into_vec(self) -> Vec<T> {
        self.iter().cloned().map(Into::into).collect()
    }
}

impl<T, E: Into<T> + Clone> List<T> for &Vec<E> {
    fn into_vec(self) -> Vec<T> {
        self.as_slice().into_vec()
    }
}

macro_rules! tuples {
    (@one $($element:ident $ty:ident)*) => {
        impl<T, $($ty: Into<T>),*> List<T> for ($($ty,)*) {
            fn into_vec(self) -> Vec<T> {
                let ($($element,)*) = self;
                vec![$($element.into()),*]
            }
        }
    };
    () => { tuples!(@one); };
    ($first:ident $first_ty:ident $($rest:ident)*) => {
        tuples!(@one $first $first_ty $($rest)*);
        tuples!($($rest)*);
    };
}

tuples!(a A b B c C d D e E f F g G h H i I j J k K l L);
