//! serde for the types that do not derive it.
