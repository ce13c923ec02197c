//! "Did you mean" for mistyped names.

/// The candidate nearest to `typed`, if any is near.
pub fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    candidates
        .into_iter()
        .map(|candidate| (strsim::normalized_damerau_levenshtein(typed, candidate), candidate))
        .filter(|(similarity, _)| *similarity >= 0.5)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, nearest)| nearest)
}

/// `; did you mean "x"?`, or nothing when no candidate is near.
pub fn did_you_mean<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    nearest(typed, candidates).map(|nearest| format!("; did you mean \"{nearest}\"?")).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::did_you_mean;

    #[test]
    fn suggests_only_what_is_near() {
        assert_eq!(did_you_mean("swpa", ["sudo", "swap"]), "; did you mean \"swap\"?");
        assert_eq!(did_you_mean("kubernetes", ["sudo", "swap"]), "");
    }
}
