//! What the command says about itself.

use crate::process::line_of;

#[test]
fn every_command_has_examples_and_is_completed() {
    let (help, script) = (line_of(&["--help"]), line_of(&["completions", "bash"]));
    let listed = help.split("Commands:\n").nth(1).unwrap().split("\n\n").next().unwrap();
    let names = listed.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let names: Vec<&str> = names.filter(|name| !["", "help"].contains(name)).collect();
    assert!(names.contains(&"serve"), "{help}");
    for name in names {
        let help = line_of(&[name, "--help"]);
        assert!(help.contains("Example") && help.contains(&format!("jostle {name}")), "{help}");
        assert!(script.contains(&format!("jostle,{name})")), "{name} is not completed");
    }
}
