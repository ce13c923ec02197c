//! Seeded properties of the parsers: nothing panics, and what is written comes back.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value as Json, json};

use super::load;
use crate::input::ansible::graph::Graph;
use crate::input::ansible::vault::Vault;
use crate::input::ansible::{AnsibleConfig, address, extra_vars, ini, limit, literal, structured, toml_format};
use crate::input::text::Decoded;
use crate::input::value::Value;
use crate::input::yaml;

/// Text made of the pieces that mean something to the parsers.
fn soup() -> impl Strategy<Value = String> {
    let pieces = "[|]|{|}|(|)|:|: |,|=|#|;|'|\"|\\|\\x|\n|\n  |\r|\t| |- |&|*|!|~|<<|.|0|1|09|99999999999999999999|a|Z|é|\
                  \u{3000}|\u{a0}|\u{feff}|all|hosts|vars|children|{{|}}|{%|%}|if|for|None|$ANSIBLE_VAULT;1.1;AES256\n";
    let piece = prop::sample::select(pieces.split('|').collect::<Vec<_>>());
    prop::collection::vec(piece, 0..24).prop_map(|pieces| pieces.concat())
}

fn data() -> impl Strategy<Value = Json> {
    let leaf = prop_oneof![any::<i64>().prop_map(Json::from), "[ -~é中]{0,8}".prop_map(Json::from)];
    leaf.prop_recursive(3, 12, 4, |inner| {
        let map = prop::collection::vec(("[a-z]{1,3}", inner.clone()), 0..4).prop_map(Json::from_iter);
        prop_oneof![prop::collection::vec(inner, 0..4).prop_map(Json::from), map]
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn a_refusal_names_a_line_of_the_file(text in soup()) {
        let file = Decoded::new(text.as_bytes()).unwrap();
        let as_yaml = yaml::parse_file(&file)
            .and_then(|document| structured::parse(&document.value, &mut Graph::default(), &mut Vec::new()));
        let as_ini = ini::parse(&file, &mut Graph::default());
        let faults = [as_yaml.err(), as_ini.err(), AnsibleConfig::parse(&file).err(), toml_format::parse(&file).err()];
        for fault in faults.into_iter().flatten() {
            prop_assert!(fault.line <= file.text.lines().count() + 2 && !fault.cause.is_empty(), "{fault:?}");
        }
    }

    #[test]
    fn any_bytes_decode_without_carriage_returns(bytes in prop::collection::vec(any::<u8>(), 0..40)) {
        prop_assert!(!Decoded::new(&bytes).is_ok_and(|file| file.text.contains('\r')));
    }

    #[test]
    fn noise_is_no_vault(text in soup()) {
        prop_assert!(Vault::default().decrypt(text.as_bytes()).is_err());
    }

    #[test]
    fn quoted_words_come_back(words in prop::collection::vec("[ -~é]{0,8}", 0..5)) {
        let line: String = words.iter().map(|word| format!("'{}' ", word.replace('\'', r"'\''"))).collect();
        let split = ini::words::split(&line, ini::words::is_separator).unwrap();
        prop_assert_eq!(split.into_iter().map(|word| word.text).collect::<Vec<_>>(), words);
    }

    #[test]
    fn data_comes_back_as_a_literal_and_as_yaml(data in data()) {
        prop_assert_eq!(literal::parse(&data.to_string()).unwrap(), Value::from(&data));
        prop_assert_eq!(yaml::parse(&format!("--- {data}")).unwrap().value, Value::from(&data));
    }

    #[test]
    fn pairs_come_back(value in "[a-z =#]{0,8}[a-z]", noise in soup()) {
        let _ = extra_vars::pairs(&noise);
        prop_assert_eq!(&extra_vars::pairs(&format!("a=1 b='{value}'")).unwrap()["b"], &Value::text(&value));
    }

    #[test]
    fn a_range_has_both_its_ends(first in 0..99_usize, last in 0..99_usize, stride in 1..9_usize, port in 1..65_536_i64) {
        let wanted: Vec<_> = (first..=last).step_by(stride).map(|number| format!("n{number:03}.lab")).collect();
        let entry = format!("n[{first:03}:{last:03}:{stride}].lab:{port}");
        prop_assert_eq!(address::expand(&entry).unwrap(), (wanted, Some(port)));
    }

    #[test]
    fn excluding_a_term_leaves_the_other_hosts(term in soup()) {
        let mut graph = Graph::default();
        ini::parse(&Decoded::new(b"[a]\nZ\n1\n[hosts]\n0\nZ\n").unwrap(), &mut graph).unwrap();
        graph.reconcile().unwrap();
        let is_one_term = !term.contains(',') && !term.starts_with(['!', '&']) && !term.is_empty() && term.trim() == term;
        if let (Ok(chosen), true) = (limit::select(&graph, &format!("{term},")), is_one_term) {
            let others = limit::select(&graph, &format!("!{term},")).unwrap().hosts;
            prop_assert!(chosen.hosts.is_disjoint(&others) && chosen.hosts.len() + others.len() == 3);
        }
    }

    #[test]
    fn a_template_gives_a_value_or_a_cause(text in soup()) {
        let vars = json!({"all": {"hosts": {"h": {"a": [1], "x": format!("{{{{ {text} }}}}"), "y": text}}}});
        let (inventory, _folder) = load(&[("hosts.json", &vars.to_string())], &[]);
        for name in ["x", "y"] {
            prop_assert!(inventory.vars("h").get(name).map_or_else(|error| !error.cause.is_empty(), |value| value.is_some()));
        }
    }
}
