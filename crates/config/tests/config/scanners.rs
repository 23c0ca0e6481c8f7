use super::Site;

#[test]
fn a_scanner_is_a_command_or_a_built_in_ones_level() {
    let site = Site::new();
    let config = site.with_base(
        "[scanners.pkglint]\nflag_at = 'critical'\n\
         [scanners.mine]\ncommand = ['/opt/scan', '{dir}']\nmounts = ['rules']\nreads_companions = true",
    );
    assert_eq!(config.scanners["pkglint"].flag_at.as_deref(), Some("critical"));
    assert_eq!(config.scanners["mine"].mounts, [site.path("rules")]);
    assert!(config.scanners["mine"].reads_companions);

    for (text, key, cause) in [
        ("[scanners.mine]", "command", "missing"),
        ("[scanners.mine]\ncommand = ['scan']", "command", "absolute path"),
        ("[scanners.mine]\ncommand = ['/scan']\nflag_at = 'high'", "flag_at", "unknown value"),
        ("[scanners.My_Own]\ncommand = ['/scan']", "My_Own", "lower-case"),
        ("[scanners.aur-scan]\ncommand = ['/scan']", "command", "built-in"),
        ("[scanners.trustsight]", "trustsight", "no settings"),
    ] {
        site.refuses(text, key, cause);
    }
}
