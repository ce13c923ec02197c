//! The listener's replies -> outcomes.

use std::collections::HashSet;

use super::record::{EndpointDial, EndpointOutcome, Outcome};

/// Of a dial to the node `to`, in a plan of `count` nodes. No reply means that it did not end in time.
pub fn outcome(reply: Option<&str>, to: usize, count: usize) -> Outcome {
    let reply = reply.unwrap_or("timeout");
    let (word, rest) = reply.split_once(' ').unwrap_or((reply, ""));
    let mut numbers = rest.split(' ').map_while(|number| number.parse::<u32>().ok());
    match (word, numbers.next().map(|index| index as usize), numbers.next()) {
        ("answered", Some(index), None) if index == to => Outcome::Answered,
        ("answered", Some(index), Some(mtu)) if index == to => Outcome::LosesLargePackets(mtu),
        ("answered", Some(index), _) if index < count => Outcome::AnsweredBy(index),
        // Until the far end says that it heard them.
        ("sent", Some(mtu), _) => Outcome::LosesLargePackets(mtu as u32),
        ("connected", ..) => Outcome::Connected,
        ("intercepted" | "closed", ..) => Outcome::Intercepted,
        ("refused", ..) => Outcome::Refused,
        ("rejected", ..) => Outcome::Rejected(rest.to_lowercase()),
        ("timeout", ..) => Outcome::TimedOut,
        ("unresolved", ..) => Outcome::Unresolved,
        _ => Outcome::Untried,
    }
}

/// The labels of the datagrams that a listener heard. `None` when it gave no reply, or the words of an error.
pub fn heard(reply: Option<&str>) -> Option<HashSet<&str>> {
    let words: HashSet<&str> = reply?.split_whitespace().collect();
    words.iter().all(|word| word.contains(':') || *word == "overflow").then_some(words)
}

pub fn endpoint_dial(reply: Option<&str>, count: usize) -> EndpointDial {
    let reply = reply.unwrap_or("- 0 timeout");
    let (answers, settled, other) = match reply.splitn(3, ' ').collect::<Vec<_>>()[..] {
        [answers, settled @ ("0" | "1"), other] => (answers, settled, other),
        _ => ("-", "0", reply),
    };
    let mut answers: Vec<usize> =
        answers.split(',').filter_map(|index| index.parse().ok()).filter(|index| *index < count).collect();
    answers.sort_unstable();
    let (word, rest) = other.split_once(' ').unwrap_or((other, ""));
    let other = match (word, outcome(Some(other), count, count)) {
        ("none", _) => None,
        ("api", _) => Some(EndpointOutcome::ApiServer),
        ("closed", _) => Some(EndpointOutcome::Closed),
        ("silent", _) => Some(EndpointOutcome::Silent),
        ("stranger", _) => Some(EndpointOutcome::Stranger(rest.to_owned())),
        (_, Outcome::Untried) => Some(EndpointOutcome::Untried(rest.to_owned())),
        (_, outcome) => Some(EndpointOutcome::NoConnection(outcome)),
    };
    EndpointDial { answers, rotation_settled: settled == "1", other }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_right_node_makes_an_answer() {
        assert_eq!(outcome(Some("answered 2"), 2, 5), Outcome::Answered);
        assert_eq!(outcome(Some("answered 3"), 2, 5), Outcome::AnsweredBy(3));
        assert_eq!(outcome(Some("answered 9"), 2, 5), Outcome::Untried);
        assert_eq!(outcome(None, 2, 5), Outcome::TimedOut);
    }

    #[test]
    fn a_python_without_ssl_has_not_tried() {
        let dial = endpoint_dial(Some("untried ImportError('no ssl')"), 5);
        assert_eq!(dial.other, Some(EndpointOutcome::Untried("ImportError('no ssl')".into())));
        assert_eq!(endpoint_dial(Some("2,0 1 closed"), 5).answers, [0, 2]);
    }

    #[test]
    fn a_listener_that_cannot_say_what_it_heard_has_not_heard_nothing() {
        assert_eq!(heard(Some("")), Some(HashSet::new()));
        assert_eq!(heard(Some("1:4789:large overflow")), Some(HashSet::from(["1:4789:large", "overflow"])));
        for reply in [None, Some("rejected Permission denied"), Some("untried IndexError('a: b')")] {
            assert_eq!(heard(reply), None);
        }
    }
}
