//! The shop's policy documents, and the tools that search and read them.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use subthread::{Error, Result, ToolContext};
use ts_rs::TS;

const DOCUMENTS: [(&str, &str); 4] = [
    ("refunds.md", include_str!("../documents/refunds.md")),
    ("returns.md", include_str!("../documents/returns.md")),
    ("shipping.md", include_str!("../documents/shipping.md")),
    ("warranty.md", include_str!("../documents/warranty.md")),
];
const MAX_HITS: usize = 3;
const FILLER: &str = "about and any are background been but can could does for from has have how into its long look \
    not our please tell that the them they this what when where which will with would you your";

#[derive(Deserialize, JsonSchema, TS)]
pub(crate) struct Search {
    /// A few words about the topic.
    query: String,
}

#[derive(Serialize, TS)]
pub(crate) struct SearchProgress {
    sections: usize,
}

#[derive(Serialize, Deserialize, TS)]
pub(crate) struct Found {
    pub(crate) hits: Vec<Section>,
}

#[derive(Serialize, Deserialize, TS)]
pub(crate) struct Section {
    pub(crate) file: String,
    pub(crate) heading: String,
    pub(crate) text: String,
}

#[derive(Deserialize, JsonSchema, TS)]
pub(crate) struct Read {
    /// A file's name, such as returns.md.
    file: String,
}

/// The sections that share the most words with the query. A rare word counts for more, and so does one in a heading.
pub(crate) async fn search(Search { query }: Search, ctx: ToolContext<(), SearchProgress>) -> Result<Found> {
    let sections: Vec<Section> = DOCUMENTS.into_iter().flat_map(sections_of).collect();
    ctx.progress(SearchProgress { sections: sections.len() });

    let words: Vec<_> = sections.iter().map(|it| [stems(&it.file), stems(&it.heading), stems(&it.text)]).collect();
    let mut scores = vec![0.0_f64; sections.len()];
    for stem in stems(&query) {
        let matches: Vec<_> = words.iter().map(|it| it.iter().filter(|field| field.contains(&stem)).count()).collect();
        let spread = matches.iter().filter(|count| **count > 0).count().max(1);
        scores.iter_mut().zip(matches).for_each(|(score, count)| *score += count as f64 / spread as f64);
    }

    let best = scores.iter().copied().fold(0.0, f64::max);
    let mut ranked: Vec<_> = scores.into_iter().zip(sections).filter(|(score, _)| *score > best / 4.0).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    Ok(Found { hits: ranked.into_iter().take(MAX_HITS).map(|(_, section)| section).collect() })
}

pub(crate) async fn read(Read { file }: Read) -> Result<String> {
    let (_, text) = DOCUMENTS.into_iter().find(|(name, _)| *name == file).ok_or_else(|| {
        Error::public(format!("There is no such file. Choose from: {}.", DOCUMENTS.map(|(name, _)| name).join(", ")))
    })?;
    Ok(text.to_owned())
}

fn sections_of((file, text): (&str, &str)) -> Vec<Section> {
    let sections = text.split("\n## ").skip(1).filter_map(|section| section.split_once('\n'));
    sections
        .map(|(heading, text)| Section { file: file.into(), heading: heading.trim().into(), text: text.trim().into() })
        .collect()
}

/// The start of each word that matters, so that "ships" finds "shipping".
fn stems(text: &str) -> BTreeSet<String> {
    text.to_lowercase()
        .split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| word.len() > 2 && !FILLER.split(' ').any(|filler| filler == *word))
        .map(|word| word.trim_end_matches('s').chars().take(4).collect())
        .collect()
}
