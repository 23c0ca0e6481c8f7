/// The operator, as a command sees them while it works.
pub trait Console {
    /// The caller has made `text` inert.
    fn note(&self, text: &str);

    /// `None` if nobody is there to answer.
    fn confirm(&self, question: &str) -> Option<bool>;

    fn warn(&self, text: &str) {
        self.note(&format!("sandcastle: warning: {}", untrusted::line(text)));
    }
}
