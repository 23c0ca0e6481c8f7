//! Request and reply shapes of the model APIs.
