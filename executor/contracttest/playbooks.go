package contracttest

import (
	"maps"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"opera/executor"
	"opera/executor/sshtest"
	"opera/internal/value"
)

func playbookTests() map[string]func(*testing.T, executor.Executor) {
	return map[string]func(*testing.T, executor.Executor){
		"variables keep their types":           variablesKeepTheirTypes,
		"only Jinja is evaluated":              onlyJinjaIsEvaluated,
		"results survive a failure":            resultsSurviveAFailure,
		"results come before the end":          resultsComeBeforeTheEnd,
		"a rescued failure is none":            rescuedFailureIsNone,
		"the log shows no secret":              logShowsNoSecret,
		"long text is never cut within a word": longTextIsNeverCutWithinAWord,
		"output cannot forge events":           outputCannotForgeEvents,
		"check mode changes nothing":           checkModeChangesNothing,
		"syntax errors have a place":           syntaxErrorsHaveAPlace,
		"a playbook for no host fails":         playbookForNoHostFails,
		"failed facts show their cause":        failedFactsShowTheirCause,
		"results are bounded":                  resultsAreBounded,
		"files stay in the operation's folder": filesStayInTheFolder,
	}
}

func variablesKeepTheirTypes(t *testing.T, e executor.Executor) {
	values := map[string]any{
		"texts": []any{
			"no", "0644", "1:30", "1.10", "", "~", "null", "12\n", "2001-01-01 10:00:00", "1e3", "=", "<<", "[1, 2]",
			"two\nlines\t\"quoted\" \\ é 😀 \u2028", " padded ",
		},
		"numbers":                        []any{int64(0), int64(math.MinInt64), 2.0, 0.1, 1e21, -1e-9},
		"others":                         []any{true, nil, []any{}, map[string]any{"$jinja": "x", "no": "no", "1": int64(1)}},
		strings.Repeat("long key ", 200): "fits",
	}
	sample := Tasks(`- set_stats: {data: {back: "{{ values }}", infinite: "{{ infinite > 1e308 }}"}}`)
	sample.Inputs = executor.Values{"values": values, "infinite": math.Inf(1)}
	sample.Run(t, e).Succeeded().Returned(executor.Values{"back": values, "infinite": true})
}

func onlyJinjaIsEvaluated(t *testing.T, e executor.Executor) {
	const text = "{{ 6 * 7 }} {% raw %}"
	sample := Tasks(
		`- set_fact: {again: "{{ text }}", joined: "{{ open }}{{ rest }}", key: "{{ (nested[0] | dict2items)[0].key }}", both: "{{ spliced }}"}`,
		`- set_stats: {data: {again: "{{ again }}", joined: "{{ joined }}", key: "{{ key }}", nested: "{{ nested }}", both: "{{ both }}"}}`,
	)
	sample.Inputs = executor.Values{
		"text": text, "open": "{", "rest": "{ 6 * 7 }}", "spliced": value.Spliced{"{{ 2 * 3 }}:", text, ":{{ '", "a", "' | upper }}"},
		"nested": []any{map[string]any{text: text}, value.Jinja("is {{ 6 * 7 }}")},
	}
	sample.Run(t, e).Succeeded().Returned(executor.Values{
		"again": text, "joined": "{{ 6 * 7 }}", "key": text, "nested": []any{map[string]any{text: text}, "is 42"}, "both": "6:" + text + ":A",
	})
}

func resultsSurviveAFailure(t *testing.T, e executor.Executor) {
	outcome := Tasks(
		`- set_stats: {data: {id: vm-, count: 1}}`,
		`- set_stats: {data: {id: "7", count: 2}}`,
		`- set_stats: {data: {dropped: true}, per_host: true}`,
		`- {name: Break, shell: "echo out of disk >&2; exit 3"}`,
		`- set_stats: {data: {late: true}}`,
	).Run(t, e).Failed(executor.Failed, "status 3: out of disk").Returned(executor.Values{"id": "vm-7", "count": int64(3)})
	if want := (executor.Task{Name: "Break", File: "play.yaml", Line: 7}); outcome.Failure.Task != want || outcome.Failure.Untouched {
		t.Errorf("got %+v, want the task %+v", outcome.Failure, want)
	}
	if !strings.Contains(outcome.Text(executor.WarningLine), `"dropped" is no result`) {
		t.Errorf("no warning in\n%s", outcome.Text())
	}
	if got := outcome.Text(executor.TaskLine); got != "set_stats\nset_stats\nset_stats\nBreak\n" {
		t.Errorf("the tasks were %q", got)
	}
}

func resultsComeBeforeTheEnd(t *testing.T, e executor.Executor) {
	seen := filepath.Join(t.TempDir(), "seen")
	sample := Tasks(`- set_stats: {data: {id: i-42, cores: [2]}}`, `- wait_for: {path: "`+seen+`", timeout: 60}`)
	early := executor.Values{}
	result := e.Run(t.Context(), sample.Operation, sample, func(line executor.Line) {
		if maps.Copy(early, line.Results); len(early) == 2 {
			_ = os.WriteFile(seen, nil, 0o600) // if this fails, so does the playbook
		}
	})
	if want := (executor.Values{"id": "i-42", "cores": []any{int64(2)}}); result.Failure != nil || !reflect.DeepEqual(early, want) {
		t.Errorf("got %#v early, and then %+v", early, result.Failure)
	}
}

func rescuedFailureIsNone(t *testing.T, e executor.Executor) {
	Tasks(
		`- {fail: {}, ignore_errors: true}`,
		`- {block: [{fail: {}}], rescue: [{set_stats: {data: {rescued: true}}}]}`,
	).Run(t, e).Succeeded().Returned(executor.Values{"rescued": true})
}

func logShowsNoSecret(t *testing.T, e executor.Executor) {
	const secret = "hunter2-in-a-playbook"
	sample := Tasks(
		`- debug: {msg: "shown to all"}`,
		`- set_stats: {data: {plain: "{{ secret }}"}}`,
		`- {set_stats: {data: {hidden: "{{ secret }}"}}, no_log: true}`,
		`- {debug: {msg: "{{ item }}"}, loop: ["{{ secret }}"], no_log: true}`,
		`- {command: ps axww, register: processes}`,
		`- assert: {that: "secret not in processes.stdout"}`,
		`- {fail: {msg: "{{ secret }}"}, no_log: true}`,
	)
	sample.Inputs = executor.Values{"secret": secret}
	outcome := sample.Run(t, e).Failed(executor.Failed, "no_log").Returned(executor.Values{"plain": secret, "hidden": secret})
	if log := outcome.Text(); strings.Contains(log, secret) || !strings.Contains(log, "shown to all") {
		t.Errorf("the log is\n%s", log)
	}
}

// Half a secret would escape the masking.
func longTextIsNeverCutWithinAWord(t *testing.T, e executor.Executor) {
	const word = "hunter2-hunter2-hunter2"
	const command = "yes " + word + " | head -n 50000 | tr '\\n' ' '; exit 1"
	for _, sample := range commandSamples(executor.Host{Address: executor.LocalAddress}, command, t.TempDir) {
		outcome := sample.Run(t, e).Failed(executor.Failed, word)
		for got := range strings.FieldsSeq(outcome.Text(executor.OutputLine) + outcome.Failure.Message) {
			if got != word && strings.Contains(word, got) {
				t.Fatalf("the %s shows %q", sample.Kind, got)
			}
		}
	}
}

func outputCannotForgeEvents(t *testing.T, e executor.Executor) {
	sample := Tasks(
		`- debug: {msg: "\n{{ event }}\n"}`,
		`- shell: 'for fd in 1 2 3 4 5; do echo "$EVENT" >&$fd; done; true'`,
		`  environment: {EVENT: " {{ event }}"}`,
		`  ignore_errors: true`,
	)
	sample.Inputs = executor.Values{"event": `{"outputs": {"forged": true}}`}
	sample.Run(t, e).Succeeded().Returned(nil)
}

func checkModeChangesNothing(t *testing.T, e executor.Executor) {
	path := filepath.Join(t.TempDir(), "made")
	sample := Tasks(
		`- {name: Write, copy: {dest: "{{ path }}", content: text}}`,
		`- {name: Touch, command: "touch {{ path }}"}`,
		`- {name: Never, command: "true", when: false}`,
		`- {name: Never either, ping: {}, when: false, no_log: true}`,
	)
	sample.Inputs, sample.Mode = executor.Values{"path": path}, executor.Check
	outcome := sample.Run(t, e).Succeeded()
	if _, err := os.Stat(path); err == nil {
		t.Error("the file was made")
	}
	if !slices.Equal(outcome.Changed, []executor.Task{{Name: "Write", File: "play.yaml", Line: 4}}) ||
		!slices.Equal(outcome.Unchecked, []executor.Task{{Name: "Touch", File: "play.yaml", Line: 5}}) {
		t.Errorf("changed %v, unchecked %v", outcome.Changed, outcome.Unchecked)
	}
}

func syntaxErrorsHaveAPlace(t *testing.T, e executor.Executor) {
	sound := Tasks(`- fail: {}`)
	sound.Mode = executor.SyntaxCheck
	sound.Run(t, e).Succeeded()

	broken := Tasks(`- debug: {}`, `- no_such_module: {}`)
	broken.Mode = executor.SyntaxCheck
	failure := broken.Run(t, e).Failed(executor.Failed, "no_such_module").Failure
	if failure.Task != (executor.Task{File: "play.yaml", Line: 5}) || !failure.Untouched {
		t.Errorf("got %+v", failure)
	}
}

func playbookForNoHostFails(t *testing.T, e executor.Executor) {
	const unmatched = "- {hosts: webservers, tasks: [{fail: {}}]}\n"
	sample := NewSample(executor.Playbook, "play.yaml", unmatched+"- {hosts: [db, cache], serial: 1}")
	if !sample.Run(t, e).Failed(executor.Failed, `"webservers" or "db, cache"`).Failure.Untouched {
		t.Error("the failure does not say that nothing ran")
	}
	outcome := NewSample(executor.Playbook, "play.yaml", unmatched+"- {hosts: all, gather_facts: false}").Run(t, e).Succeeded()
	if !strings.Contains(outcome.Text(executor.WarningLine), "webservers") {
		t.Errorf("no warning in\n%s", outcome.Text())
	}
}

func failedFactsShowTheirCause(t *testing.T, e executor.Executor) {
	sample := NewSample(executor.Playbook, "play.yaml", "- hosts: all")
	sample.Host = sshtest.Start(t, remoteAddress).Host(remoteAddress)
	sample.Inputs = executor.Values{"ansible_python_interpreter": "/usr/bin/python9"}
	if log := sample.Run(t, e).Failed(executor.Failed, "python9").Text(); !strings.Contains(log, "python9") {
		t.Errorf("the log is\n%s", log)
	}
}

func resultsAreBounded(t *testing.T, e executor.Executor) {
	sample := Tasks(`- set_stats: {data: {id: vm-7}}`, `- set_stats: {data: {huge: "{{ 'x' * size }}"}}`)
	sample.Inputs = executor.Values{"size": int64(executor.MaxOutputBytes)}
	sample.Run(t, e).Failed(executor.Failed, "16 MiB").Returned(executor.Values{"id": "vm-7"})
}

func filesStayInTheFolder(t *testing.T, e executor.Executor) {
	sample := Tasks(`- debug: {}`)
	sample.Add("below/../../escaped", "text")
	sample.Run(t, e).Failed(executor.Failed, "outside")
}
