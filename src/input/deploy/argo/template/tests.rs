use super::*;
use serde_json::json;

fn parameters() -> Value {
    json!({
        "name": "My_App", "public": false, "ports": [80, 443], "labels": {"team": "shop", "tier": "web"},
        "path": {"segments": ["apps", "web"]}, "cluster": "${cluster.name}", "live": "${cluster.labels}",
    })
}

#[test]
fn templates_give_what_go_gives() {
    for (template, right) in [
        ("{{ .name | normalize }}-{{index .path.segments 1}} {{ .missing }}", "my-app-web <no value>"),
        (
            "a {{- if .public }} b {{- else if eq .labels.tier \"db\" \"web\" }} c {{- else }} d {{- end -}} \n e",
            "a ce",
        ),
        (
            "{{ range $name, $value := .labels }}{{ $name }}={{ $value }}@{{ $.name }},{{ end }}",
            "team=shop@My_App,tier=web@My_App,",
        ),
        ("{{ $all := \"\" }}{{ range .ports }}{{ $all = printf \"%s:%v\" $all . }}{{ end }}{{ $all }}", ":80:443"),
        ("{{ with .labels }}{{ .team }}{{ end }}{{ with .none }}x{{ else }}y{{ end }}{{/* no */}}", "shopy"),
        (
            "{{ default false (index . \"absent\") }} {{ dig \"labels\" \"team\" \"-\" . }} {{ (dict \"a\" 1).a }}",
            "false shop 1",
        ),
        (
            "x:{{ toYaml .labels | nindent 2 }} {{ `{{}}` }} {{ trunc -3 .name | upper | quote }}",
            "x:\n  team: shop\n  tier: web {{}} \"APP\"",
        ),
        (
            "{{ and (not .public) (hasKey .labels \"team\") }} {{ splitList \"/\" \"a/b\" | last }} {{ .ports }}",
            "true b [80 443]",
        ),
    ] {
        assert_eq!(render(template, &parameters()).as_deref(), Ok(right), "{template}");
    }
}

#[test]
fn an_unknown_value_is_printed_and_decides_nothing() {
    let rendered = render("{{ .cluster | lower }}/{{ .live.env }}/{{ index .live \"zone\" }}", &parameters());
    assert_eq!(rendered.as_deref(), Ok("${cluster.name}/${cluster.labels.env}/${cluster.labels.zone}"));
    for template in [
        "{{ if .live.public }}a{{ end }}",
        "{{ eq .cluster \"prod\" }}",
        "{{ hasKey .live \"a\" }}",
        "{{ range .live }}{{ end }}",
    ] {
        assert_eq!(render(template, &parameters()), Err(TemplateError::Undecidable), "{template}");
    }
}

#[test]
fn what_is_not_understood_or_has_no_end_is_an_error() {
    let loops = "{{ range $.ports }}".repeat(40) + &"{{ end }}".repeat(40);
    let doubling = "{{ $a := \"x\" }}".to_owned() + &"{{ $a = cat $a $a }}".repeat(40);
    let deep = format!("{{{{ {}1{} }}}}", "(".repeat(10_000), ")".repeat(10_000));
    for template in [
        "{{ .a",
        "{{ if .a }}",
        "{{ end }}",
        "{{ uuidv4 }}",
        "{{ template \"a\" }}",
        "{{ ) }}",
        "{{ $b }}",
        &loops,
        &doubling,
        &deep,
    ] {
        assert!(render(template, &parameters()).is_err(), "{}", crate::text::cut(template, 40));
    }
}
