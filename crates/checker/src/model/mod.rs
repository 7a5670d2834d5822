//! What a call means: its datatypes, buffers and members, and what it claims.

pub mod buffer;
pub mod claim;
pub mod context;
pub mod datatype;
pub mod digest;
pub mod layout;
pub mod op;
pub mod record;
pub mod signature;
pub mod validity;
