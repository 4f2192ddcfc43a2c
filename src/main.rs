//! The program: the command line and the screen, over the core in `lib.rs`.

mod allocator;
mod cli;
mod settings;
mod signals;
mod tui;
mod wording;

fn main() -> std::process::ExitCode {
    tui::allow_iterm();
    allocator::share_one_arena_if_limited();
    cli::main()
}
