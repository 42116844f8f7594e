//! Divides an article's plain text at its `== headings ==`.

pub struct Section<'a> {
    /// 1 for a top heading.
    pub level: usize,
    pub heading: &'a str,
    /// With its subsections.
    pub text: &'a str,
}

pub fn split(article: &str) -> Vec<Section<'_>> {
    let mut headings = Vec::new();
    let mut at = 0;
    for line in article.split_inclusive('\n') {
        headings.extend(heading(line.trim_end()).map(|(level, name)| (level, name, at..at + line.len())));
        at += line.len();
    }
    let sections = headings.iter().enumerate().map(|(index, (level, heading, line))| {
        let next = headings[index + 1..].iter().find(|(other, ..)| other <= level);
        let end = next.map_or(article.len(), |(.., line)| line.start);
        Section { level: *level, heading, text: article[line.end..end].trim() }
    });
    sections.collect()
}

fn heading(line: &str) -> Option<(usize, &str)> {
    let marks = &line[..line.len() - line.trim_start_matches('=').len()];
    let name = line.strip_prefix(marks)?.strip_suffix(marks)?.trim();
    (marks.len() >= 2 && !name.is_empty()).then(|| (marks.len() - 1, name))
}
