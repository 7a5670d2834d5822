//! Headless Chromium in a container with no network, driven over its DevTools pipe.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine};
use misfire::build::engine::read_only_mount;
use misfire::machine::sources::checkout;
use serde_json::{Value, json};

use crate::sandbox::*;

/// Chromium exits when the pipe closes. Its own sandbox needs rights that a container lacks.
const START: &str = "timeout 900 chromium-headless-shell --no-sandbox --disable-gpu \
    --disable-dev-shm-usage --log-level=3 --remote-debugging-pipe 3<&0 4>&1 >&2; exit";

pub struct Browser {
    container: Child,
    replies: BufReader<ChildStdout>,
    session: Option<Value>,
    events: Vec<Value>,
}

impl Browser {
    /// It can open the files in `dir`.
    pub fn start(dir: &Path) -> Self {
        let mut run = engine().run();
        run.args([
            "--interactive",
            "--network=none",
            "--mount",
            &read_only_mount(dir, "/mounted").unwrap(),
        ]);
        run.args([&image("test-browser"), "sh", "-c", START]);
        let mut container = run.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(container.stdout.take().unwrap());
        let mut browser = Browser { container, replies, session: None, events: Vec::new() };
        let target = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        let attach = json!({"targetId": target["targetId"], "flatten": true});
        browser.session = Some(browser.call("Target.attachToTarget", attach)["sessionId"].take());
        for domain in ["Page", "Network", "Runtime", "Log"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        let screen = json!({"width": 1280, "height": 800, "deviceScaleFactor": 1, "mobile": false});
        browser.call("Emulation.setDeviceMetricsOverride", screen);
        browser
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        let mut request = json!({"id": 1, "method": method, "params": params});
        if let Some(session) = &self.session {
            request["sessionId"] = session.clone();
        }
        self.container
            .stdin
            .as_ref()
            .unwrap()
            .write_all(format!("{request}\0").as_bytes())
            .unwrap();
        let mut reply = self.receive(|message| message["id"] == 1);
        assert!(reply["error"].is_null(), "{method}: {reply}");
        reply["result"].take()
    }

    fn receive(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let mut bytes = Vec::new();
            self.replies.read_until(0, &mut bytes).unwrap();
            let message =
                serde_json::from_slice(bytes.strip_suffix(&[0]).expect("Chromium ended")).unwrap();
            if is_wanted(&message) {
                return message;
            }
            self.events.push(message);
        }
    }

    /// Loads the page afresh, even if only its fragment is new.
    pub fn open(&mut self, page: &str) {
        let is_load = |message: &Value| message["method"] == "Page.loadEventFired";
        for url in ["about:blank".to_owned(), format!("file:///mounted/{page}")] {
            self.events.retain(|event| !is_load(event));
            self.call("Page.navigate", json!({"url": url}));
            if !self.events.iter().any(is_load) {
                self.receive(is_load);
            }
        }
    }

    /// The value of a JavaScript expression, once the page has handled all earlier input.
    pub fn eval(&mut self, expression: &str) -> Value {
        let expression = format!("new Promise(requestAnimationFrame).then(() => ({expression}))");
        let params = json!({"expression": expression, "returnByValue": true, "awaitPromise": true});
        let mut reply = self.call("Runtime.evaluate", params);
        assert!(reply["exceptionDetails"].is_null(), "{reply}");
        reply["result"]["value"].take()
    }

    /// The text of each element that matches.
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        let found = self
            .eval(&format!("[...document.querySelectorAll({selector:?})].map(e => e.textContent)"));
        serde_json::from_value(found).unwrap()
    }

    /// Presses named keys, such as `Tab`, and types any other word.
    pub fn press(&mut self, keys: &[&str]) {
        let named = [
            ("Tab", 9, ""),
            ("Enter", 13, "\r"),
            ("Escape", 27, ""),
            (" ", 32, " "),
            ("End", 35, ""),
            ("ArrowRight", 39, ""),
            ("ArrowDown", 40, ""),
            ("/", 191, "/"),
        ];
        for key in keys {
            let Some((_, code, text)) = named.iter().find(|(name, ..)| name == key) else {
                self.call("Input.insertText", json!({"text": key}));
                continue;
            };
            for kind in ["keyDown", "keyUp"] {
                let event =
                    json!({"type": kind, "key": key, "windowsVirtualKeyCode": code, "text": text});
                self.call("Input.dispatchKeyEvent", event);
            }
        }
    }

    pub fn prefer(&mut self, scheme: &str) {
        let features = json!([{"name": "prefers-color-scheme", "value": scheme}]);
        self.call("Emulation.setEmulatedMedia", json!({"features": features}));
    }

    /// Leaves `target/screenshots/<name>.png`, for people to look at.
    pub fn screenshot(&mut self, name: &str) {
        let png = self.call("Page.captureScreenshot", json!({}));
        let dir = checkout().join("target/screenshots");
        fs::create_dir_all(&dir).unwrap();
        let bytes = BASE64_STANDARD.decode(png["data"].as_str().unwrap()).unwrap();
        fs::write(dir.join(format!("{name}.png")), bytes).unwrap();
    }

    /// Fails if any page so far threw, complained, or asked for anything but itself.
    pub fn assert_self_contained(&self) {
        for event in &self.events {
            match event["method"].as_str().unwrap() {
                "Runtime.exceptionThrown" | "Log.entryAdded" => panic!("{event}"),
                "Network.requestWillBeSent" => {
                    assert_eq!(event["params"]["type"], "Document", "{event}")
                }
                _ => {}
            }
        }
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Waiting closes the pipe first.
        self.container.wait().unwrap();
    }
}
