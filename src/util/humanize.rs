//! Amounts and lists as people say them.

use std::fmt::Display;

/// `2.0 GiB`
pub fn bytes(count: u64) -> String {
    match count {
        ..0x10_0000 => format!("{} KiB", count >> 10),
        0x10_0000..0x4000_0000 => format!("{} MiB", count >> 20),
        _ => format!("{:.1} GiB", count as f64 / f64::from(1 << 30)),
    }
}

/// `a, b, c and 7 more`
pub fn some_of(items: impl IntoIterator<Item: Display>, shown: usize) -> String {
    let mut items = items.into_iter();
    let first: Vec<String> = items.by_ref().take(shown).map(|item| item.to_string()).collect();
    match items.count() {
        0 => first.join(", "),
        more => format!("{} and {more} more", first.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_and_lists() {
        assert_eq!([bytes(2048), bytes(64 << 20), bytes(2_097_148 << 10)], ["2 KiB", "64 MiB", "2.0 GiB"]);
        assert_eq!([some_of(1..=2, 2), some_of(1..=9, 2)], ["1, 2", "1, 2 and 7 more"]);
    }
}
