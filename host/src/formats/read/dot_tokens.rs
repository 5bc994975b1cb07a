//! The words and marks of Graphviz's DOT language.

use logos::{Lexer, Logos};
use std::borrow::Cow;

#[derive(Clone, Debug, PartialEq, Logos)]
#[logos(skip r"[\s\u{feff}]+")]
#[logos(skip(r"(//|#)[^\r\n]*", allow_greedy = true))]
#[logos(skip r"/\*([^*]|\*+[^*/])*\*+/")]
pub(super) enum Token<'t> {
    /// A name or a number without quotes, which may be a keyword.
    #[regex(
        r"[[A-Za-z_\u{80}-\u{10ffff}]--[\s\u{feff}]][[A-Za-z0-9_\u{80}-\u{10ffff}]--[\s\u{feff}]]*"
    )]
    #[regex(r"-?[0-9.]([0-9A-Za-z_.]|[eE][-+][0-9])*")]
    Word(&'t str),
    #[regex(r#""([^"\\]|\\(.|\n))*""#, unquoted)]
    #[token("<", markup)]
    Text(Cow<'t, str>),
    #[token("->")]
    Arrow,
    #[token("--")]
    Line,
    #[regex(r"[{}\[\]=;,:+]", |lexer| lexer.slice().chars().next())]
    Mark(char),
}

/// Graphviz draws two backslashes as one, and so they are read as one. Other escapes are for labels.
fn unquoted<'t>(lexer: &mut Lexer<'t, Token<'t>>) -> Cow<'t, str> {
    let inner = &lexer.slice()[1..lexer.slice().len() - 1];
    if !inner.contains('\\') {
        return inner.into();
    }
    let parts = inner
        .split("\\\\")
        .map(|part| part.replace("\\\"", "\"").replace("\\\r\n", "").replace("\\\n", ""));
    parts.collect::<Vec<_>>().join("\\").into()
}

/// An HTML label runs to the bracket that matches its first.
fn markup<'t>(lexer: &mut Lexer<'t, Token<'t>>) -> Option<Cow<'t, str>> {
    let (rest, mut depth) = (lexer.remainder(), 1);
    let end = rest.bytes().position(|byte| {
        depth += i32::from(byte == b'<') - i32::from(byte == b'>');
        depth == 0
    })?;
    lexer.bump(end + 1);
    Some(rest[..end].into())
}

impl Token<'_> {
    pub fn is_keyword(&self, keyword: &str) -> bool {
        matches!(self, Token::Word(word) if word.eq_ignore_ascii_case(keyword))
    }
}

/// Whether a text starts as a graph does.
pub(super) fn is_dot(text: &str) -> bool {
    let mut tokens = Token::lexer(text).map_while(Result::ok);
    let starts = tokens.next().is_some_and(|first| {
        ["strict", "digraph", "graph"].iter().any(|word| first.is_keyword(word))
    });
    starts && tokens.next().is_some_and(|second| !matches!(second, Token::Mark(':' | ',' | ';')))
}

/// Graphviz's own attributes, which say how to draw. Its `weight` is taken as a stream's.
pub(super) const DRAWING: &str = "_background area arrowhead arrowsize arrowtail bb beautify bgcolor center charset class \
    cluster clusterrank color colorscheme comment compound concentrate constraint damping decorate defaultdist dim dimen \
    dir diredgeconstraints distortion dpi edgehref edgetarget edgetooltip edgeurl epsilon esep fillcolor fixedsize \
    fontcolor fontname fontnames fontpath fontsize forcelabels gradientangle group head_lp headclip headhref headlabel \
    headport headtarget headtooltip headurl height href id image imagepath imagepos imagescale inputscale k label \
    label_scheme labelangle labeldistance labelfloat labelfontcolor labelfontname labelfontsize labelhref labeljust \
    labelloc labeltarget labeltooltip labelurl landscape layer layerlistsep layers layerselect layersep layout len levels \
    levelsgap lhead lheight linelength lp ltail lwidth margin maxiter mclimit mindist minlen mode model newrank nodesep \
    nojustify normalize notranslate nslimit nslimit1 oneblock ordering orientation outputorder overlap overlap_scaling \
    overlap_shrink pack packmode pad page pagedir pencolor penwidth peripheries pin pos quadtree quantum radius rank \
    rankdir ranksep ratio rects regular remincross repulsiveforce resolution root rotate rotation samehead sametail \
    samplepoints scale searchsize sep shape shapefile showboxes sides size smoothing sortv splines start style \
    stylesheet tail_lp tailclip tailhref taillabel tailport tailtarget tailtooltip tailurl target tbbalance tooltip \
    truecolor url vertices viewport voro_margin width xdotversion xlabel xlp z key \
    _draw_ _ldraw_ _hdraw_ _tdraw_ _hldraw_ _tldraw_";
