//! What the pictures share. They are styled by attributes, which every program that takes SVG reads.

use maud::{Markup, html};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

pub const INK: &str = "#1f2933";
pub const MUTED: &str = "#5b6670";
pub const RULE: &str = "#c9d1d9";
pub const BLUE: &str = "#0072b2";
pub const ORANGE: &str = "#c24e00";
/// The mean width of a letter at the usual size.
pub const LETTER: f64 = 6.9;

pub struct Figure {
    pub width: f64,
    pub height: f64,
    pub body: Markup,
}

impl Figure {
    pub fn at(&self, x: f64, y: f64) -> Markup {
        html! { g transform={ "translate(" (round(x)) " " (round(y)) ")" } { (self.body) } }
    }

    pub fn alone(&self, label: &str, role: &str) -> Markup {
        let [width, height] = [self.width, self.height].map(f64::ceil);
        html! {
            svg xmlns="http://www.w3.org/2000/svg" width=(width) height=(height) viewBox={ "0 0 " (width) " " (height) }
                role=(role) aria-label=(label) font-family="Helvetica, Arial, sans-serif" font-size="12" fill=(INK) { (self.body) }
        }
    }
}

pub fn heading(x: f64, y: f64, title: &str) -> Markup {
    html! { text x=(x) y=(round(y)) font-size="14" font-weight="bold" { (title) } }
}

pub fn round(value: f64) -> f64 {
    (value * 10.0).round() / 10.0
}

pub fn width_of(text: &str) -> f64 {
    LETTER * text.width() as f64
}

/// Cuts the middle out of a long text, since names tend to differ at their ends.
pub fn shortened(text: &str, letters: usize) -> String {
    if text.width() <= letters {
        return text.into();
    }
    let fitting = |characters: &mut dyn Iterator<Item = char>| -> Vec<char> {
        let mut left = letters.saturating_sub(1) / 2;
        characters
            .take_while(|c| {
                left.checked_sub(c.width().unwrap_or(0)).map(|rest| left = rest).is_some()
            })
            .collect()
    };
    let (start, end) = (fitting(&mut text.chars()), fitting(&mut text.chars().rev()));
    start.into_iter().chain(['…']).chain(end.into_iter().rev()).collect()
}
