//! Searches the web, and reads its pages and feeds.

mod compression;
mod feed;
mod fetch;
mod markup;
mod page;
mod salvage;
mod search;
