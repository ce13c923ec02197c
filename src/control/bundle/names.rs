//! What the name of a file tells: its version, its architecture, and what it is without them.

use percent_encoding::percent_decode_str;
use regex::regex;

use crate::facts::system::os::go_architecture;
use crate::plan::supply::File;
use crate::util::location::file_name;

/// Without the server and the query.
pub fn url_path(url: &str) -> String {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest.find('/').map_or("", |slash| &rest[slash..]));
    percent_decode_str(rest.split(['?', '#']).next().unwrap_or(rest)).decode_utf8_lossy().into_owned()
}

/// Its name on the server, and its name in the installer's cache.
pub fn of_download(file: &File) -> Vec<String> {
    let paths = [Some(url_path(&file.url)), file.destination.clone()];
    paths.iter().flatten().map(|path| file_name(path).to_owned()).filter(|name| !name.is_empty()).collect()
}

pub fn last_version(path: &str) -> Option<&str> {
    regex!(r"(?-u)\d+(\.\d+)+").find_iter(path).last().map(|found| found.as_str())
}

pub fn last_architecture(path: &str) -> Option<&str> {
    let names = regex!(r"(?-u)(?:^|[-_./])(amd64|x86_64|arm64|aarch64|arm|ppc64le|s390x|riscv64|loong64)(?:$|[-_./])");
    Some(go_architecture(names.captures_iter(path).last()?.get(1)?.as_str()))
}

/// Equal for the names of one thing in other versions and architectures.
pub fn stem(name: &str) -> String {
    let is_noise = |word: &&str| regex!(r"^(v?[0-9]*|x86|linux|tar|t?[gx]z|zst)$").is_match(word);
    let words = name.split(|c: char| !c.is_ascii_alphanumeric());
    words.filter(|word| !is_noise(word) && last_architecture(word).is_none()).collect::<Vec<_>>().join("-")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_taken_apart() {
        let name = "cni-plugins-linux-arm64-v1.4.1.tgz";
        assert_eq!(
            (&*stem(name), last_version(name), last_architecture(name)),
            ("cni-plugins", Some("1.4.1"), Some("arm64"))
        );
        assert_eq!(stem("youki-0.4.1-x86_64-gnu.tar.gz"), stem("youki-0.5.0-aarch64-gnu.tar.gz"));
        assert_ne!(stem("cri-o.amd64.v1.31.0.tar.gz"), stem("cri-dockerd-0.3.11.amd64.tgz"));
        assert_eq!(last_architecture("charm/alarm.yaml"), None);
        assert_eq!(url_path("http://10.0.0.1:8080/k3s/v1.31.1%2Bk3s1/k3s?x=1.2"), "/k3s/v1.31.1+k3s1/k3s");
    }
}
