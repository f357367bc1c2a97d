package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"tsk8s/e2e/lab"
)

// The lab already has the binary and its image, so the two programs that would build them do nothing.
const beforeThePage = `
cargo() { :; }
docker() { :; }
mkdir -p ~/.config/tsk8s
cp "$CLIENT_ID_FILE" "$CLIENT_SECRET_FILE" ~/.config/tsk8s
unset CLIENT_ID_FILE CLIENT_SECRET_FILE
git config --global user.name alice
git config --global user.email alice@example.com
LOGIN_SERVER=` + lab.ControlURL + "\n"

var codeBlock = regexp.MustCompile("(?s)```(sh|console)\n(.*?)```")

var logTime = regexp.MustCompile(`(?m)^\d{4}-\S+Z `)

// TestGettingStarted runs the page's commands as they stand, on alice's computer. Each in an `sh` block must succeed, and
// each in a `console` block must print what the page shows.
func TestGettingStarted(t *testing.T) {
	needsLab(t, "IPv4")
	page, err := os.ReadFile("docs/getting-started.md")
	must(t, err)
	script := beforeThePage
	shown := map[string]string{}
	for index, block := range codeBlock.FindAllStringSubmatch(string(page), -1) {
		if block[1] == "sh" {
			script += block[2]
			continue
		}
		line, output, _ := strings.Cut(strings.TrimPrefix(block[2], "$ "), "\n")
		file := lab.Path(fmt.Sprint("output-", index))
		script += line + " >" + file + " 2>&1 || true\n"
		shown[file] = output
	}

	t.Cleanup(func() {
		uninstall(t)
		run(t, "kubectl delete deployment hello")
	})
	printed, err := lab.Run(alice.Command("timeout", fmt.Sprint(3*patience.Seconds()), "bash", "-ec", script))
	must(t, err)
	must(t, contains(printed, `"Name":"whoami"`))
	for file, output := range shown {
		found, err := os.ReadFile(file)
		must(t, err)
		if logTime.ReplaceAllString(string(found), "") != logTime.ReplaceAllString(output, "") {
			t.Errorf("the page shows:\n%s\nbut the command printed:\n%s", output, found)
		}
	}
}
