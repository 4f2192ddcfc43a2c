//! The program: the command line and the screen, over the core in `lib.rs`.

mod cli;
mod signals;
mod tui;

fn main() -> std::process::ExitCode {
    tui::allow_iterm();
    cli::main()
}
