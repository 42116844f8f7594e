//! Draws a page on a device that keeps only its letters and their places. Pictures are never decoded.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use hayro_interpret::font::{self, GlyphRun, PositionedGlyph};
use hayro_interpret::hayro_cmap::{BfString, WritingMode};
use hayro_interpret::hayro_syntax::content::TypedIter;
use hayro_interpret::hayro_syntax::object::{self, Array, Dict, Stream};
use hayro_interpret::hayro_syntax::page::Page;
use hayro_interpret::kurbo::{Affine, BezPath, Point, Rect, Vec2};
use hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps, InterpreterCache,
    InterpreterSettings, InterpreterWarning, RenderContent, SoftMask, TransformExt, interpret, interpret_page,
};

pub const UNKNOWN: char = char::REPLACEMENT_CHARACTER;
/// The size of a font, in the units of its glyphs.
const EM: f64 = 1000.0;
/// Far more than can be read on a page.
const MOST_GLYPHS: usize = 200_000;
/// Text that is drawn again within this share of its size is an outline or a false bold.
const OVERPRINT: f64 = 0.08;

/// A glyph, or several that stand for one text. Its place is measured along and across its own line, so text reads
/// alike however it is turned.
pub struct Glyph {
    pub text: String,
    /// In whole degrees.
    pub angle: i32,
    pub start: f64,
    pub end: f64,
    /// Grows from each line to the next.
    pub baseline: f64,
    pub size: f64,
}

pub struct Drawn {
    pub glyphs: Vec<Glyph>,
    pub is_incomplete: bool,
}

pub fn of<'a>(page: &Page<'a>, cache: &InterpreterCache<'a>) -> Drawn {
    let lacks_font = Arc::new(AtomicBool::new(false));
    let flag = lacks_font.clone();
    let settings = InterpreterSettings {
        render_content: RenderContent::ANNOTATIONS,
        warning_sink: Arc::new(move |warning| {
            flag.fetch_or(matches!(warning, InterpreterWarning::UnsupportedFont), Ordering::Relaxed);
        }),
        ..InterpreterSettings::default()
    };
    let (width, height) = page.render_dimensions();
    let bounds = Rect::new(0.0, 0.0, width.into(), height.into());
    let mut context = Context::new(page.initial_transform(true).to_kurbo(), bounds, cache, page.xref(), settings);
    let mut collector = Collector::default();
    let content = content(page);
    interpret(TypedIter::new(content.as_deref().unwrap_or_default()), page.resources(), &mut context, &mut collector);
    // What was typed into a form is in its annotations.
    interpret_page(page, &mut context, &mut collector);
    let glyphs = collector.glyphs;
    let is_incomplete = content.is_none() || lacks_font.load(Ordering::Relaxed) || glyphs.len() >= MOST_GLYPHS;
    Drawn { glyphs, is_incomplete }
}

/// Unpacked here, since the library would keep that of every page, and pass over any that is damaged.
fn content(page: &Page) -> Option<Vec<u8>> {
    let streams: Vec<Stream> = match page.raw().get::<Array>(b"Contents") {
        Some(streams) => streams.filter_iter().collect(),
        None if page.raw().contains_key(b"Contents") => vec![page.raw().get(b"Contents")?],
        None => Vec::new(),
    };
    let mut content = Vec::new();
    for stream in streams {
        content.extend_from_slice(&stream.decoded_data().ok()?);
        content.push(b'\n');
    }
    Some(content)
}

/// Marked content that gives the text which its glyphs stand for, as those of joined scripts do.
struct Replacement {
    text: String,
    depth: usize,
    first_glyph: usize,
}

#[derive(Default)]
struct Collector {
    glyphs: Vec<Glyph>,
    /// Where the latest run begins among them.
    last_run: usize,
    depth: usize,
    replacement: Option<Replacement>,
}

impl<'a> Device<'a> for Collector {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, _: &DrawMode) {
        let is_vertical = run.writing_mode() == WritingMode::Vertical;
        let room = MOST_GLYPHS.saturating_sub(self.glyphs.len());
        let glyphs = run.glyphs().iter().take(room);
        let glyphs: Vec<Glyph> = glyphs.filter_map(|glyph| place(glyph, props.transform, is_vertical)).collect();
        let before = self.glyphs.get(self.last_run..).unwrap_or_default();
        if before.len() != glyphs.len() || !before.iter().zip(&glyphs).all(|(one, other)| overprints(one, other)) {
            self.last_run = self.glyphs.len();
            self.glyphs.extend(glyphs);
        }
    }

    fn begin_marked_content(&mut self, _: &[u8], properties: Option<&Dict<'_>>) {
        self.depth += 1;
        if self.replacement.is_none()
            && let Some(text) = properties.and_then(|properties| properties.get::<object::String>(b"ActualText"))
        {
            let text = decode(text.as_bytes());
            self.replacement = Some(Replacement { text, depth: self.depth, first_glyph: self.glyphs.len() });
        }
    }

    fn end_marked_content(&mut self) {
        if let Some(Replacement { text, first_glyph, .. }) = self.replacement.take_if(|open| open.depth == self.depth) {
            let joined = self.glyphs.drain(first_glyph..).reduce(|first, next| Glyph {
                start: first.start.min(next.start),
                end: first.end.max(next.end),
                ..first
            });
            self.glyphs.extend(joined.map(|joined| Glyph { text, ..joined }));
        }
        self.depth = self.depth.saturating_sub(1);
    }

    fn draw_path(&mut self, _: &BezPath, _: DrawProps<'a>, _: &DrawMode) {}
    fn draw_image(&mut self, _: Image<'a, '_>, _: ImageDrawProps<'a>) {}
    fn push_clip_path(&mut self, _: &ClipPath) {}
    fn pop_clip(&mut self) {}
    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'a>>, _: BlendMode, _: bool, _: bool) {}
    fn pop_transparency_group(&mut self) {}
}

fn place(glyph: &PositionedGlyph, page_transform: Affine, is_vertical: bool) -> Option<Glyph> {
    let transform = page_transform * glyph.transform();
    let width = match &**glyph {
        font::Glyph::Outline(glyph) => glyph.advance_width(),
        font::Glyph::Type3(glyph) => glyph.advance_width(),
    };
    let origin = transform * Point::ZERO;
    let step = |x, y| transform * Point::new(x, y) - origin;
    let forward = if is_vertical { step(0.0, -EM) } else { step(EM, 0.0) };
    let advance = if is_vertical { 1.0 } else { width.map_or(0.5, |width| f64::from(width) / EM) };
    let angle = forward.atan2().to_degrees().round();
    let along = Vec2::from_angle(angle.to_radians());
    let start = along.dot(origin.to_vec2());
    let text = match glyph.as_unicode() {
        Some(BfString::Char(letter)) => letter.into(),
        Some(BfString::String(text)) => text,
        None => UNKNOWN.into(),
    };
    let glyph = Glyph {
        text,
        angle: (angle as i32).rem_euclid(360),
        start,
        end: start + forward.length() * advance,
        baseline: along.cross(origin.to_vec2()),
        size: step(0.0, EM).length(),
    };
    (glyph.end + glyph.baseline + glyph.size).is_finite().then_some(glyph)
}

fn overprints(one: &Glyph, other: &Glyph) -> bool {
    let distance = (one.start - other.start).hypot(one.baseline - other.baseline);
    one.text == other.text && distance < one.size * OVERPRINT
}

/// A PDF's own strings are UTF-16 or UTF-8 after a byte-order mark, and otherwise close to Latin-1.
fn decode(bytes: &[u8]) -> String {
    match bytes {
        [0xfe, 0xff, rest @ ..] => {
            let units: Vec<u16> = rest.as_chunks().0.iter().copied().map(u16::from_be_bytes).collect();
            String::from_utf16_lossy(&units)
        }
        [0xef, 0xbb, 0xbf, rest @ ..] => String::from_utf8_lossy(rest).into_owned(),
        _ => bytes.iter().copied().map(char::from).collect(),
    }
}
