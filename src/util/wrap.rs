//! Text in lines of a given width.

use regex::regex;
use textwrap::core::Word;
use textwrap::{Options, WordSeparator, WordSplitter};

/// Breaks only at spaces and between Chinese characters, so that a path, URL or flag stays whole.
pub fn fill(text: &str, width: usize, first_indent: &str, indent: &str) -> String {
    let options = Options::new(width)
        .initial_indent(first_indent)
        .subsequent_indent(indent)
        .break_words(false)
        .word_separator(WordSeparator::Custom(words))
        .word_splitter(WordSplitter::NoHyphenation)
        .wrap_algorithm(textwrap::WrapAlgorithm::FirstFit);
    textwrap::fill(text, options)
}

fn words(line: &str) -> Box<dyn Iterator<Item = Word<'_>> + '_> {
    // Closing punctuation stays with the character before it, and opening punctuation with the one after.
    let word = regex!(r"[（“]*(?:[\p{Han}]|[^\p{Han} （“，。、；：）”]+)[，。、；：）”]* *|(?s:.) *");
    Box::new(word.find_iter(line).map(|found| Word::from(found.as_str())))
}
