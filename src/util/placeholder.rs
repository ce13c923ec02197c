//! What a sample inventory leaves for the user to fill in.

use std::sync::LazyLock;

use regex::Regex;

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    let words = r"should_be_replaced|(change|replace)[-_]?me|your[-_](ip|host|server|domain|registry)\w*|type_\w+_here";
    let samples = r"myprivateregist?ry\.com|myprivatehttpd|myinternal(yum|debian|ubunt[a-z]*)repo|yourrepokey";
    let names = r"elb\.some\.domain|myvcenter\.domain\.com|1\.2\.3\.4/5|_cluster_name_|__[a-z0-9_]+__";
    let addresses = r"(\d+\.){0,3}x{1,3}(\.x{1,3}){3}|(\d+\.){2}(\d+|x{1,3})\.x{2,3}";
    Regex::new(&format!(r"(?i-u)\b({words}|{samples}|{names}|{addresses})\b|<[a-z][\w .-]*>|https?:// ?\.\.\."))
        .expect("the pattern is valid")
});

pub fn in_text(text: &str) -> Option<&str> {
    PLACEHOLDER.find(text).map(|found| found.as_str())
}
