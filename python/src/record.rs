//! Read-only values with named fields.

/// Defines a class whose fields are its attributes. It compares and pickles by them.
macro_rules! record {
    ($(#[$doc:meta])* $class:ident { $($field:ident: $ty:ty),* $(,)? } $($methods:tt)*) => {
        $(#[$doc])*
        #[pyclass(module = "ptx_tools", frozen, get_all, eq, from_py_object)]
        #[derive(Clone, PartialEq)]
        pub struct $class {
            $(pub $field: $ty),*
        }

        #[pymethods]
        impl $class {
            fn __repr__(this: &Bound<'_, Self>) -> PyResult<String> {
                let names = [$(stringify!($field).trim_start_matches("r#")),*];
                let fields = names.iter().map(|name| Ok(format!("{name}={}", this.getattr(name)?.repr()?)));
                Ok(format!("{}({})", stringify!($class), fields.collect::<PyResult<Vec<_>>>()?.join(", ")))
            }

            fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, pyo3::types::PyTuple>> {
                let Self { $($field),* } = this.get().clone();
                (this.getattr("_restore")?, (($($field,)*),)).into_pyobject(this.py())
            }

            #[classmethod]
            fn _restore(_class: &Bound<'_, pyo3::types::PyType>, fields: Bound<'_, PyAny>) -> PyResult<Self> {
                let ($($field,)*) = fields.extract()?;
                Ok(Self { $($field),* })
            }

            $($methods)*
        }
    };
}

pub(crate) use record;
