//! Standard input, for the commands that take a text from each line.

use terret::{Error, ErrorKind};

pub fn lines() -> impl Iterator<Item = Result<String, Error>> {
    std::io::stdin().lines().map(|line| match line {
        Ok(line) => Ok(line.trim_start_matches('\u{feff}').to_owned()),
        Err(error) => Err(Error::new(ErrorKind::Usage, format!("standard input: {error}"))),
    })
}
