//! "Did you mean" for mistyped names.

/// `; did you mean "x"?` for the candidate nearest to `typed`, or nothing when none is near.
pub fn did_you_mean<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    candidates
        .into_iter()
        .map(|candidate| (strsim::normalized_damerau_levenshtein(typed, candidate), candidate))
        .filter(|(likeness, _)| *likeness >= 0.5)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, nearest)| format!("; did you mean \"{nearest}\"?"))
        .unwrap_or_default()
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
