//! Tells every avatar in a virtual world who is near it.
