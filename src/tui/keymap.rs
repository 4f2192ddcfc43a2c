//! The one table of keys. It handles them, and it is the footer and the help.

use crossterm::event::KeyCode::{
    self, BackTab, Char, Down, End, Enter, Esc, Home, Left, PageDown, PageUp, Right, Tab, Up,
};
use strum::{Display, VariantArray};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, VariantArray)]
pub enum View {
    #[default]
    Dashboard,
    Review,
    Network,
    Runs,
    Threshold,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Move {
    Up,
    Down,
    Left,
    Right,
    PageUp,
    PageDown,
    First,
    Last,
}

impl Move {
    /// Where a cursor goes among `count` items that lie `columns` to a row and `page` to a page.
    pub fn apply(self, cursor: usize, count: usize, (columns, page): (usize, usize)) -> usize {
        let last = count.saturating_sub(1);
        match self {
            Self::Up => cursor.checked_sub(columns).unwrap_or(cursor),
            Self::Left => cursor.saturating_sub(1),
            Self::PageUp => cursor.saturating_sub(page),
            Self::First => 0,
            Self::Down => cursor + columns,
            Self::Right => cursor + 1,
            Self::PageDown => cursor + page,
            Self::Last => last,
        }
        .min(last)
    }
}

/// What a key does to the run. `true` is up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunAction {
    Pause,
    StepIteration,
    StepUpdate,
    Restart,
    Rate(bool),
    Iterations(bool),
    Pace(bool),
    NextModel,
    Units(bool),
    Layers(bool),
    Settings,
    Sweep,
    Pretrained,
    Write,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReviewAction {
    Filter,
    Sort,
    GoTo,
    ModelView,
    HeatMap,
    Confusion,
    OtherSet,
    SetLabel,
    Exclude,
    Undo,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Show(View),
    NextView(bool),
    NextExperiment,
    OpenData,
    Help,
    Back,
    Detach,
    Quit,
    Run(RunAction),
    Probe,
    NextColumn(usize),
    Scatter,
    TestPoints,
    BoldPoints,
    Notes,
    LogScale,
    Review(ReviewAction),
    Move(Move),
    Enter,
}

/// Where a binding works.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Anywhere,
    In(View),
    /// The dashboard, while the probe is open.
    Probe,
}

pub struct Binding {
    pub scope: Scope,
    pub label: &'static str,
    pub help: &'static str,
    /// Its word in the footer, and where that is shown.
    pub footer: (&'static str, &'static [Scope]),
    keys: &'static [(KeyCode, Action)],
}

impl Binding {
    /// What its first key does.
    pub fn action(&self) -> Action {
        self.keys[0].1
    }
}

const ANYWHERE: Scope = Scope::Anywhere;
const DASHBOARD: Scope = Scope::In(View::Dashboard);
const REVIEW: Scope = Scope::In(View::Review);
const NETWORK: Scope = Scope::In(View::Network);
const RUNS: Scope = Scope::In(View::Runs);
const THRESHOLD: Scope = Scope::In(View::Threshold);
const PROBE: Scope = Scope::Probe;
const UNLISTED: (&str, &[Scope]) = ("", &[]);

const MOVES: &[(KeyCode, Action)] = &[
    (Up, Action::Move(Move::Up)),
    (Down, Action::Move(Move::Down)),
    (Left, Action::Move(Move::Left)),
    (Right, Action::Move(Move::Right)),
    (Char('k'), Action::Move(Move::Up)),
    (Char('j'), Action::Move(Move::Down)),
    (Char('h'), Action::Move(Move::Left)),
    (Char('l'), Action::Move(Move::Right)),
    (PageUp, Action::Move(Move::PageUp)),
    (PageDown, Action::Move(Move::PageDown)),
    (Home, Action::Move(Move::First)),
    (End, Action::Move(Move::Last)),
];
const ARROWS: &[(KeyCode, Action)] = MOVES.split_at(4).0;

const fn bind(
    scope: Scope,
    label: &'static str,
    help: &'static str,
    footer: (&'static str, &'static [Scope]),
    keys: &'static [(KeyCode, Action)],
) -> Binding {
    Binding { scope, label, help, footer, keys }
}

/// The footer shows them in this order, as many as fit, and always the last two.
#[rustfmt::skip]
pub const BINDINGS: &[Binding] = {
    use Action::{Review as I, Run as S};
    &[
        bind(PROBE, "arrows", "move the open probe", ("move", &[PROBE]), ARROWS),
        bind(PROBE, "enter", "type the probe's values", ("type values", &[PROBE]), &[(Enter, Action::Enter)]),
        bind(REVIEW, "enter", "enlarge", ("enlarge", &[REVIEW]), &[(Enter, Action::Enter)]),
        bind(REVIEW, "f", "filter: mistakes, a class", ("filter", &[REVIEW]), &[(Char('f'), I(ReviewAction::Filter))]),
        bind(REVIEW, "s", "sort", ("sort", &[REVIEW]), &[(Char('s'), I(ReviewAction::Sort))]),
        bind(REVIEW, "L", "set the label", ("label", &[REVIEW]), &[(Char('L'), I(ReviewAction::SetLabel))]),
        bind(REVIEW, "t", "test or training set", ("train set", &[REVIEW]), &[(Char('t'), I(ReviewAction::OtherSet))]),
        bind(REVIEW, "c", "confusion matrix", ("confusion", &[REVIEW]), &[(Char('c'), I(ReviewAction::Confusion))]),
        bind(REVIEW, "arrows", "move; also hjkl", ("move", &[REVIEW]), MOVES.split_at(8).0),
        bind(REVIEW, "pgup/pgdn", "turn the page", UNLISTED, MOVES.split_at(8).1),
        bind(REVIEW, "X", "exclude the sample", ("exclude", &[REVIEW]), &[(Char('X'), I(ReviewAction::Exclude))]),
        bind(REVIEW, "u", "undo L or X", ("undo", &[REVIEW]), &[(Char('u'), I(ReviewAction::Undo))]),
        bind(REVIEW, "g", "go to a line or picture", ("go to", &[REVIEW]), &[(Char('g'), I(ReviewAction::GoTo))]),
        bind(REVIEW, "v", "original or model's input", ("model's view", &[REVIEW]), &[(Char('v'), I(ReviewAction::ModelView))]),
        bind(REVIEW, "H", "heat map of the picture", ("heat map", &[REVIEW]), &[(Char('H'), I(ReviewAction::HeatMap))]),
        bind(NETWORK, "arrows", "turn the page", ("next page", &[NETWORK]), MOVES),
        bind(THRESHOLD, "arrows", "move the threshold", ("move the threshold", &[THRESHOLD]), MOVES),
        bind(RUNS, "↑/↓", "move among the runs", ("move", &[RUNS]), MOVES),
        bind(RUNS, "enter", "choose the run", ("choose", &[RUNS]), &[(Enter, Action::Enter)]),
        bind(ANYWHERE, "space", "pause or continue", ("pause", &[DASHBOARD, NETWORK, PROBE]), &[(Char(' '), S(RunAction::Pause))]),
        bind(ANYWHERE, "+/-", "learning rate", ("rate", &[DASHBOARD, NETWORK, RUNS]),
            &[(Char('+'), S(RunAction::Rate(true))), (Char('='), S(RunAction::Rate(true))), (Char('-'), S(RunAction::Rate(false)))]),
        bind(ANYWHERE, "[/]", "iteration count", ("iterations", &[DASHBOARD]),
            &[(Char(']'), S(RunAction::Iterations(true))), (Char('['), S(RunAction::Iterations(false)))]),
        bind(ANYWHERE, "</>", "slower or faster", ("speed", &[DASHBOARD]),
            &[(Char('>'), S(RunAction::Pace(true))), (Char('<'), S(RunAction::Pace(false)))]),
        bind(DASHBOARD, "v", "scatter or curves", ("scatter", &[DASHBOARD]), &[(Char('v'), Action::Scatter)]),
        bind(ANYWHERE, "(/)", "fewer or more units", ("units", &[NETWORK]),
            &[(Char(')'), S(RunAction::Units(true))), (Char('('), S(RunAction::Units(false)))]),
        bind(ANYWHERE, "{/}", "fewer or more layers", ("layers", &[NETWORK]),
            &[(Char('}'), S(RunAction::Layers(true))), (Char('{'), S(RunAction::Layers(false)))]),
        bind(ANYWHERE, "r", "restart", ("restart", &[DASHBOARD, NETWORK]), &[(Char('r'), S(RunAction::Restart))]),
        bind(ANYWHERE, "n", "step one iteration", UNLISTED, &[(Char('n'), S(RunAction::StepIteration))]),
        bind(ANYWHERE, "m", "next model", ("model", &[DASHBOARD, NETWORK, RUNS]), &[(Char('m'), S(RunAction::NextModel))]),
        bind(ANYWHERE, "S", "sweep the rate", ("sweep", &[RUNS]), &[(Char('S'), S(RunAction::Sweep))]),
        bind(DASHBOARD, "p", "probe a point", ("probe", &[DASHBOARD, PROBE]), &[(Char('p'), Action::Probe)]),
        bind(ANYWHERE, "o", "edit the settings", ("settings", &[DASHBOARD, NETWORK, RUNS]), &[(Char('o'), S(RunAction::Settings))]),
        bind(ANYWHERE, "F", "pixels or pretrained", UNLISTED, &[(Char('F'), S(RunAction::Pretrained))]),
        bind(ANYWHERE, "w", "write the model file", ("write", &[RUNS, THRESHOLD]), &[(Char('w'), S(RunAction::Write))]),
        bind(DASHBOARD, ".", "step one update", UNLISTED, &[(Char('.'), S(RunAction::StepUpdate))]),
        bind(DASHBOARD, "←/→", "rewind or go forward", ("rewind", &[DASHBOARD]),
            &[(Left, Action::Move(Move::Left)), (Right, Action::Move(Move::Right))]),
        bind(DASHBOARD, "x/y", "choose the axes", UNLISTED, &[(Char('x'), Action::NextColumn(0)), (Char('y'), Action::NextColumn(1))]),
        bind(DASHBOARD, "t", "show the test points", ("test points", &[DASHBOARD]), &[(Char('t'), Action::TestPoints)]),
        bind(DASHBOARD, "b", "bolder points", UNLISTED, &[(Char('b'), Action::BoldPoints)]),
        bind(ANYWHERE, "i", "how the data was read", ("about the data", &[DASHBOARD]), &[(Char('i'), Action::Notes)]),
        bind(DASHBOARD, "l", "log scale for the cost", UNLISTED, &[(Char('l'), Action::LogScale)]),
        bind(ANYWHERE, "1-5", "switch view; also tab", UNLISTED, &[
            (Char('1'), Action::Show(View::Dashboard)), (Char('2'), Action::Show(View::Review)),
            (Char('3'), Action::Show(View::Network)), (Char('4'), Action::Show(View::Runs)),
            (Char('5'), Action::Show(View::Threshold)), (Tab, Action::NextView(true)), (BackTab, Action::NextView(false)),
        ]),
        bind(ANYWHERE, "e", "next experiment", UNLISTED, &[(Char('e'), Action::NextExperiment)]),
        bind(ANYWHERE, "d", "open data", ("data", &[DASHBOARD]), &[(Char('d'), Action::OpenData)]),
        bind(ANYWHERE, "D", "train in the background", UNLISTED, &[(Char('D'), Action::Detach)]),
        bind(ANYWHERE, "esc", "back", ("close", &[PROBE]), &[(Esc, Action::Back)]),
        bind(ANYWHERE, "?", "help", ("help", &[ANYWHERE]), &[(Char('?'), Action::Help)]),
        bind(ANYWHERE, "q", "quit; also ctrl-c", ("quit", &[ANYWHERE]), &[(Char('q'), Action::Quit)]),
    ]
};

pub fn action(key: KeyCode, scope: Scope) -> Option<Action> {
    let works = |binding: &&Binding| {
        [scope, ANYWHERE].contains(&binding.scope) || (scope, binding.scope) == (PROBE, DASHBOARD)
    };
    BINDINGS
        .iter()
        .filter(works)
        .flat_map(|binding| binding.keys)
        .find(|(code, _)| *code == key)
        .map(|&(_, action)| action)
}

/// The heading that the help and the manual put a binding under.
pub fn section(scope: Scope) -> String {
    match scope {
        Scope::Anywhere => "Anywhere".into(),
        Scope::In(view) => view.to_string(),
        Scope::Probe => View::Dashboard.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_reference_lists_exactly_the_keys() {
        let reference = include_str!("../../docs/keys.md");
        let rows = reference.lines().filter(|line| line.starts_with("| ") && line.contains("| `"));
        let mut listed: Vec<String> =
            rows.map(|row| row.split(" | ").take(2).collect::<Vec<_>>().join(" | ")).collect();
        let mut bound: Vec<String> =
            BINDINGS.iter().map(|each| format!("| {} | `{}`", section(each.scope), each.label)).collect();
        listed.sort();
        bound.sort();
        assert_eq!(listed, bound);
    }

    #[test]
    fn no_key_of_a_view_hides_one_that_works_anywhere() {
        let (global, local): (Vec<_>, Vec<_>) =
            BINDINGS.iter().partition(|binding| binding.scope == ANYWHERE);
        for (key, _) in local.iter().flat_map(|binding| binding.keys) {
            assert!(global.iter().flat_map(|binding| binding.keys).all(|(other, _)| other != key), "{key}");
        }
    }
}
