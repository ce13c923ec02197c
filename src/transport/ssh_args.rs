//! An ssh command line, with every flag that has a long name turned into that option.

use std::fmt;

/// The flags of OpenSSH's client that take a value.
const TAKE_A_VALUE: &str = "BbcDEeFIiJLlmOoPpQRSWw";
/// Verbosity, terminals, forwarding and connection sharing: gapcheck decides these itself.
const IGNORED: &str = "CDELMNRSTXYefgnqtvxy";

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct SshArgs {
    pub(super) config_file: Option<String>,
    /// Lower-case keywords and their text, in order. As in OpenSSH, the first value of a keyword wins.
    pub(super) options: Vec<(String, String)>,
    /// Flags that only OpenSSH understands.
    pub(super) other_flags: Vec<String>,
    /// The value of `-W`.
    pub(super) forward_to: Option<String>,
    pub(super) operands: Vec<String>,
}

/// Shows no values, because a ProxyCommand can hold a password.
impl fmt::Debug for SshArgs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.options.iter().map(|(keyword, _)| keyword)).finish()
    }
}

impl SshArgs {
    /// Adds flags written as in `ansible_ssh_common_args`.
    pub fn add_text(&mut self, text: &str) -> Result<(), String> {
        self.add_words(shlex::split(text).ok_or("a quote is not closed")?)?;
        if self.operands.is_empty() {
            return Ok(());
        }
        Err("a word is neither a flag nor a flag's value; quote an option that contains spaces".into())
    }

    /// Whether an option narrows the algorithms, which only OpenSSH's client then keeps to.
    pub(super) fn chooses_algorithms(&self) -> bool {
        let is_list = |keyword: &str| {
            ["algorithms", "keytypes", "ciphers", "macs", "rsasize"].iter().any(|end| keyword.ends_with(end))
        };
        self.options.iter().any(|(keyword, value)| is_list(keyword) && !value.starts_with(['+', '^']))
    }

    /// Without the options that differ from host to host, and that gapcheck reads by itself.
    pub(super) fn of_all_hosts(&self) -> Self {
        let own = [
            "port",
            "user",
            "identityfile",
            "userknownhostsfile",
            "preferredauthentications",
            "proxycommand",
            "proxyjump",
        ];
        let options = self.options.iter().filter(|(keyword, _)| !own.contains(&keyword.as_str())).cloned().collect();
        Self { options, config_file: self.config_file.clone(), ..Self::default() }
    }

    pub fn add_option(&mut self, keyword: &str, value: &str) {
        self.options.push((keyword.to_ascii_lowercase(), value.to_owned()));
    }

    /// Adds an option whose value is one word, whatever it contains.
    pub fn add_word_option(&mut self, keyword: &str, word: &str) {
        self.add_option(keyword, &format!("\"{}\"", word.replace('"', "\\\"")));
    }

    pub(super) fn add_words(&mut self, words: Vec<String>) -> Result<(), String> {
        let mut words = words.into_iter().filter(|word| !word.trim().is_empty());
        while let Some(word) = words.next() {
            let flags = word.strip_prefix('-').filter(|_| self.operands.len() < 2);
            let Some(flags) = flags else {
                self.operands.push(word);
                continue;
            };
            for (position, flag) in flags.char_indices().filter(|_| flags != "-") {
                if !TAKE_A_VALUE.contains(flag) {
                    self.add_switch(flag);
                    continue;
                }
                let value = match &flags[position + 1..] {
                    "" => words.next().ok_or(format!("-{flag} needs a value"))?,
                    attached => attached.to_owned(),
                };
                self.add_flag(flag, value);
                break;
            }
        }
        Ok(())
    }

    fn add_switch(&mut self, flag: char) {
        match flag {
            '4' => self.add_option("addressfamily", "inet"),
            '6' => self.add_option("addressfamily", "inet6"),
            'A' => self.add_option("forwardagent", "yes"),
            'a' => self.add_option("forwardagent", "no"),
            _ if IGNORED.contains(flag) => {}
            _ => self.other_flags.push(format!("-{flag}")),
        }
    }

    fn add_flag(&mut self, flag: char, value: String) {
        match flag {
            'F' => self.config_file = Some(value),
            'W' => self.forward_to = Some(value),
            'J' => self.add_option("proxyjump", &value),
            'p' => self.add_option("port", &value),
            'i' => self.add_word_option("identityfile", &value),
            'l' => self.add_word_option("user", &value),
            'o' => {
                let (keyword, value) = split_option(&value);
                self.add_option(keyword, value);
            }
            _ if IGNORED.contains(flag) => {}
            _ => self.other_flags.extend([format!("-{flag}"), value]),
        }
    }

    /// The flags for OpenSSH's client, without the destination.
    pub(super) fn to_words(&self) -> Vec<String> {
        let file = self.config_file.iter().flat_map(|file| ["-F".to_owned(), file.clone()]);
        let options = self.options.iter().flat_map(|(keyword, value)| ["-o".to_owned(), format!("{keyword}={value}")]);
        file.chain(options).chain(self.other_flags.iter().cloned()).collect()
    }
}

/// Splits `Keyword value` or `Keyword=value`.
pub(super) fn split_option(line: &str) -> (&str, &str) {
    let line = line.trim();
    let (keyword, rest) = line.split_at(line.find([' ', '\t', '=']).unwrap_or(line.len()));
    let rest = rest.trim_start();
    (keyword, rest.strip_prefix('=').unwrap_or(rest).trim_start())
}
