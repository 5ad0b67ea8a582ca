package script

import (
	"bytes"
	_ "embed" // for the programs that read outputs back
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"opera/executor"
	"opera/executor/internal/process"
	"opera/internal/value"
)

var (
	//go:embed exports.sh
	shellExports string
	//go:embed exports.py
	pythonExports string
)

const (
	// workFolder is the script's own, inside the driver's.
	workFolder = "work"
	// maxScriptBytes bounds what is read into memory to mend its line ends.
	maxScriptBytes = 8 << 20
	// maxVariableBytes is what Linux allows for one entry of an environment.
	maxVariableBytes = 128 << 10
)

// A launch holds the files that start a script, by name. The driver runs "launch".
type launch map[string]string

func newLaunch(op executor.Operation, contents executor.Contents, remote bool) (launch, error) {
	primary := op.Files[slices.IndexFunc(op.Files, func(file executor.File) bool { return file.Path == op.Primary })]
	text, err := readScript(primary, contents)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", op.Primary, err)
	}
	exports, renamed, err := exportInputs(op.Inputs)
	if err != nil {
		return nil, err
	}
	if remote {
		exports += executor.FolderInput + "=${opera_outputs%/*}/" + nodeFolder + "\n"
	}
	files := launch{}
	interpreter, kind := interpreterOf(text, op.Kind)
	script := quote("./" + op.Primary)
	arguments := script
	switch shellNames := slices.DeleteFunc(slices.Clone(op.Outputs), isNotVariable); {
	case kind == executor.Shell && len(shellNames) > 0:
		files["exports.sh"] = shellExports
		arguments = `-c ". ../exports.sh" ` + script + ` "$opera_outputs" ` + quote(shellNames...)
	case kind == executor.Python && len(op.Outputs)+len(renamed) > 0:
		files["exports.py"] = pythonExports
		arguments = `"${opera_outputs%/*}/exports.py" ` + script + ` "$opera_outputs" ` + quote(slices.Concat(renamed, op.Outputs)...)
	}
	if kind == executor.Python {
		arguments = "-u " + arguments // so that the log is live
	}
	// The command is settled first, so that an input named PATH cannot hide it.
	files["launch"] = fmt.Sprintf("opera_outputs=$PWD/outputs\ncd %s || exit\nset -- %s %s\n%sexec \"$@\"\n",
		workFolder, interpreter, arguments, exports)
	return files, nil
}

// readScript returns the start of a script, as if it had been saved on Unix.
func readScript(file executor.File, contents executor.Contents) ([]byte, error) {
	source, err := contents.Open(file.Digest)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	text, err := io.ReadAll(transform.NewReader(io.LimitReader(source, maxScriptBytes), unicode.BOMOverride(transform.Nop)))
	if first, _, _ := bytes.Cut(text, []byte("\n")); bytes.HasSuffix(first, []byte("\r")) {
		text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	}
	return text, err
}

// interpreterOf returns the shell words that run a script, and the language
// they speak: Shell, Python, or "" for another.
func interpreterOf(text []byte, declared executor.Kind) (string, executor.Kind) {
	first, _, _ := bytes.Cut(text, []byte("\n"))
	shebang, found := strings.CutPrefix(string(first), "#!")
	words := strings.Fields(shebang)
	switch {
	case found && len(words) > 0:
	case declared == executor.Python:
		return `"$(command -v python3 || command -v python || echo python3)"`, declared
	default:
		return `"$(command -v bash || command -v sh)"`, declared
	}
	for _, word := range words {
		switch name := path.Base(word); {
		case strings.HasPrefix(name, "python"):
			return quote(words...), executor.Python
		case slices.Contains([]string{"sh", "ash", "bash", "dash", "ksh", "zsh"}, name):
			return quote(slices.DeleteFunc(words, func(word string) bool { return word == "-" || word == "--" })...), executor.Shell
		}
	}
	return quote(words...), ""
}

// exportInputs returns the commands that put inputs in the environment, and
// NAME=ALIAS for each name that had to be changed to suit a shell.
func exportInputs(inputs executor.Values) (commands string, renamed []string, err error) {
	var exports strings.Builder
	taken := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		variable := variableName(name)
		value, err := variableValue(inputs[name])
		switch other, clash := taken[variable]; {
		case err != nil:
			return "", nil, fmt.Errorf("the input %q cannot be given to a script: %w", name, err)
		case clash:
			return "", nil, fmt.Errorf("the inputs %q and %q would both be the variable %s; rename one", other, name, variable)
		case strings.Contains(value, "\x00"):
			return "", nil, fmt.Errorf("the input %q holds a NUL character, which an environment variable cannot; encode it, or pass it as a file", name)
		case len(variable)+len(value)+2 > maxVariableBytes:
			return "", nil, fmt.Errorf("the input %q is larger than the limit of 128 KiB for an environment variable; pass it as a file", name)
		case variable != name && name != "" && !strings.ContainsAny(name, "=\x00"):
			renamed = append(renamed, name+"="+variable)
		}
		taken[variable] = name
		fmt.Fprintf(&exports, "export %s=%s\n", variable, quote(value))
	}
	return exports.String(), renamed, nil
}

func isNotVariable(name string) bool { return variableName(name) != name }

func variableName(name string) string {
	if name == "" || name[0] >= '0' && name[0] <= '9' {
		name = "_" + name
	}
	return strings.Map(func(r rune) rune {
		if process.OnlyWordsAnd(string(r), "") {
			return r
		}
		return '_'
	}, name)
}

func variableValue(v any) (string, error) {
	if text, ok := value.Print(v); ok || v == nil {
		return text, nil
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value.Plain(v))
	return strings.TrimSuffix(text.String(), "\n"), err
}
