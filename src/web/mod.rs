//! The page, the workers and the messages between them.
