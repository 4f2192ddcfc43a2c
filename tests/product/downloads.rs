//! Downloads, from a server of the test's own on the loopback address.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use perceptui::download::{Download, sha256};
use perceptui::progress::Progress;

use crate::home::{Home, Ran};

const BODY: &str = "the whole of the file";

/// Answers by the first word of the path: `good`, `cut`, `wrong`, or anything else with a 404.
fn serve() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let request: Vec<String> = BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
                .collect();
            let (status, body) = match request[0].split(['/', ' ']).nth(2) {
                Some("good") => ("200 OK", BODY.to_owned()),
                Some("cut") => ("200 OK", BODY[..5].to_owned()),
                Some("wrong") => ("200 OK", BODY.to_uppercase()),
                _ => ("404 Not Found", BODY.to_owned()),
            };
            let _ = write!(
                stream,
                "HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{body}",
                BODY.len()
            );
        }
    });
    address
}

fn files_in(home: &Home) -> usize {
    walkdir::WalkDir::new(home.path(""))
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file())
        .count()
}

#[test]
fn mirrors_are_tried_in_order_until_one_is_whole() {
    let (home, server) = (Home::new(), serve());
    let urls = ["missing", "cut", "wrong", "good"].map(|path| format!("{server}/{path}")).to_vec();
    Download { urls, path: home.path("cache/file"), sha256: Some(&sha256(BODY.as_bytes())) }
        .ensure(&Progress::default())
        .unwrap();
    assert_eq!((home.read("cache/file"), files_in(&home)), (BODY.into(), 1));
}

#[test]
fn a_failed_download_says_what_to_fetch_and_leaves_nothing() {
    let (home, server) = (Home::new(), serve());
    for (name, path, phrase) in [
        ("mnist", "missing", "404"),
        ("fashion-mnist", "wrong", "damaged"),
        ("mnist", "cut", ".cache/perceptui/mnist/train-images"),
        ("cats-dogs", "good", "cannot unpack"),
    ] {
        let ran = Ran::of(
            home.command(&format!("datasets fetch {name}"))
                .env("PERCEPTUI_MIRROR", format!("{server}/{path}")),
        );
        assert_eq!((ran.says(&[phrase]).code, files_in(&home)), (Some(1), 0));
    }
    home.run("datasets").says(&["12 MB download"]);
}

#[test]
fn the_pretrained_weights_follow_the_hubs_variables_and_are_checked() {
    let (home, server) = (Home::new(), serve());
    home.photos("p/CLASS/N.png", 2).write("weights", BODY);
    let with = |variable: &str, value: &str| {
        Ran::of(home.command("train p --features mobilenet").env("HF_ENDPOINT", &server).env(variable, value))
    };
    assert_eq!(
        with("HF_ENDPOINT", &format!("{server}/wrong"))
            .says(&["damaged", ".cache/huggingface/hub/models--timm"])
            .code,
        Some(1)
    );
    with("HF_HOME", "elsewhere").says(&["404", "elsewhere/hub/models--timm"]);
    with("HF_HUB_OFFLINE", "1").says(&["--weights"]);
    home.refuses("train p --features mobilenet --weights weights", &["not the MobileNet weights"]);
    assert_eq!(files_in(&home), 5);
}
