//! Calls that are wrong whatever the other ranks do.

/// The error says what is invalid about a call.
pub type Checked<T = ()> = Result<T, String>;

macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err(format!($($message)+));
        }
    };
}
pub(crate) use require;
