//! A sealed network of decoys to test sandcastle in.
