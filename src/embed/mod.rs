//! Which vector stands for this text?
