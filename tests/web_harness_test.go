package tests

import (
	"bufio"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/launcher"
	"github.com/go-rod/rod/lib/proto"
	"github.com/go-rod/rod/lib/utils"
)

// What testdata/web calls its second node, and greets with.
const (
	markupName     = "<img src=x onerror=alert(1)>"
	markupGreeting = "<script>alert(1)</script>"
)

var screenshots = flag.String("web.screenshots", "", "save a picture of the page in this folder before each press")

// A tab is a page in a Chromium of its own. The test fails if the page throws,
// logs a breach of its content policy, or opens an alert.
type tab struct {
	t       *testing.T
	page    *rod.Page
	presses int
}

func newTab(t *testing.T) *tab {
	path, err := exec.LookPath("chromium")
	check(t, err)
	// Its helpers may write on for a moment after its end, which t.TempDir would not forgive.
	profile, err := os.MkdirTemp("", "opera-chromium-")
	check(t, err)
	chromium := launcher.New().Bin(path).Leakless(false).UserDataDir(profile).NoSandbox(os.Geteuid() == 0).
		Set("disable-gpu").Set("disable-quic").Set("disable-component-update")
	url, err := chromium.Launch()
	check(t, err)
	t.Cleanup(func() {
		chromium.Kill()
		chromium.Cleanup()
	})
	browser := rod.New().ControlURL(url).NoDefaultDevice()
	check(t, browser.Connect())
	clipboard := []proto.BrowserPermissionType{proto.BrowserPermissionTypeClipboardSanitizedWrite}
	check(t, proto.BrowserGrantPermissions{Permissions: clipboard}.Call(browser))
	page, err := browser.Page(proto.TargetCreateTarget{})
	check(t, err)
	b := &tab{t: t, page: page}
	b.resize(1280, 800)
	b.watchForFaults()
	return b
}

func (b *tab) watchForFaults() {
	var watching sync.WaitGroup
	page := b.page.Context(b.t.Context())
	watching.Go(page.EachEvent(
		func(e *proto.RuntimeExceptionThrown) {
			b.t.Errorf("the page threw: %s", e.ExceptionDetails.Exception.Description)
		},
		func(e *proto.LogEntryAdded) {
			if e.Entry.Level == proto.LogLogEntryLevelError && e.Entry.Source != proto.LogLogEntrySourceNetwork {
				b.t.Errorf("the page logged: %s", e.Entry.Text)
			}
		},
		func(e *proto.PageJavascriptDialogOpening) {
			if e.Type != proto.PageDialogTypeConfirm {
				b.t.Errorf("the page opened a dialog: %s", e.Message)
			}
			_ = proto.PageHandleJavaScriptDialog{Accept: true}.Call(page)
		},
	))
	b.t.Cleanup(watching.Wait)
}

func (b *tab) resize(width, height int) {
	check(b.t, b.page.SetViewport(&proto.EmulationSetDeviceMetricsOverride{Width: width, Height: height}))
}

func (b *tab) open(url string) {
	b.t.Helper()
	check(b.t, b.page.Navigate(url))
}

// eval returns what a JavaScript function returns, as text.
func (b *tab) eval(function string, args ...any) string {
	b.t.Helper()
	result, err := b.page.Eval(function, args...)
	check(b.t, err)
	return result.Value.String()
}

func (b *tab) text() string { return b.eval(`() => document.body.innerText`) }

// find waits for an element whose text matches a pattern.
func (b *tab) find(selector, pattern string) *rod.Element {
	b.t.Helper()
	const search = `(selector, pattern) => document.querySelector("main[aria-busy]") ? null :
		[...document.querySelectorAll(selector)].find(element => new RegExp(pattern).test(element.textContent)) ?? null`
	often := func() utils.Sleeper { return utils.BackoffSleeper(20*time.Millisecond, 100*time.Millisecond, nil) }
	element, err := b.page.Timeout(time.Minute).Sleeper(often).ElementByJS(rod.Eval(search, selector, pattern))
	if err != nil {
		b.t.Fatalf("no %s with %q: %v; the page says:\n%.2000s", selector, pattern, err, b.text())
	}
	return element
}

func (b *tab) element(selector string) *rod.Element {
	b.t.Helper()
	return b.find(selector, "^")
}

// sees waits until each text is in an element.
func (b *tab) sees(selector string, texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.find(selector, regexp.QuoteMeta(text))
	}
}

// press works a link or button by keyboard.
func (b *tab) press(label string) {
	b.t.Helper()
	b.work(":is(a, button, summary)", label, input.Enter)
}

// pressPrimary is press for the button that stands out.
func (b *tab) pressPrimary(label string) {
	b.t.Helper()
	b.work(".primary", label, input.Enter)
}

func (b *tab) tick(label string) {
	b.t.Helper()
	b.work("label.check", label, input.Space)
}

func (b *tab) work(selector, label string, key input.Key) {
	b.t.Helper()
	eventually(b.t, label+" takes the focus", func() bool {
		focused, err := b.find(selector, "^"+regexp.QuoteMeta(label)).
			Eval(`() => { const control = this.control ?? this; control.focus(); return document.activeElement === control }`)
		return err == nil && focused.Value.Bool()
	})
	if b.presses++; *screenshots != "" {
		picture, err := b.page.Screenshot(false, nil)
		check(b.t, err)
		check(b.t, os.WriteFile(filepath.Join(*screenshots, fmt.Sprintf("%s-%02d.png", b.t.Name(), b.presses)), picture, 0o600))
	}
	b.keys(key)
}

// awaitRun goes to the history once a request has been accepted, and waits until its run is done.
func (b *tab) awaitRun(heading string) {
	b.t.Helper()
	b.sees("[aria-current]", "Nodes")
	b.press("History")
	b.find("main:not(:has(.running)) tr:has(.badge.good)", "^"+heading)
}

func (b *tab) reload() {
	b.t.Helper()
	loaded := b.page.WaitNavigation(proto.PageLifecycleEventNameLoad)
	check(b.t, b.page.Reload())
	loaded()
}

func (b *tab) value(selector string) string {
	b.t.Helper()
	value, err := b.element(selector).Property("value")
	check(b.t, err)
	return value.String()
}

func (b *tab) keys(keys ...input.Key) {
	b.t.Helper()
	check(b.t, b.page.Keyboard.Type(keys...))
}

// write replaces a field's text.
func (b *tab) write(selector, text string) {
	b.t.Helper()
	_, err := b.element(selector).Eval(`() => { this.focus(); this.select() }`)
	check(b.t, err)
	if text == "" {
		b.keys(input.Delete)
		return
	}
	check(b.t, b.page.InsertText(text))
}

// paste goes through the clipboard, as only that shows what a field does with several lines.
func (b *tab) paste(selector, text string) {
	b.t.Helper()
	check(b.t, b.element(selector).Focus())
	b.eval(`text => navigator.clipboard.writeText(text)`, text)
	check(b.t, b.page.KeyActions().Press(input.ControlLeft).Type(input.KeyV).Do())
}

func (b *tab) choose(selector, option string) {
	b.t.Helper()
	check(b.t, b.element(selector).Select([]string{option}, true, rod.SelectorTypeText))
}

func (b *tab) count(selector string) string {
	return b.eval(`selector => document.querySelectorAll(selector).length`, selector)
}

// wantNoMarkup fails if any of testdata/web's markup has become an element.
func (b *tab) wantNoMarkup() {
	b.t.Helper()
	wantEqual(b.t, "elements made from users' text", b.count("main :is(img, script, b, i, a[href^=javascript])"), "0")
}

func (b *tab) signIn(token string) {
	b.t.Helper()
	b.write("[name=token]", token)
	b.keys(input.Enter)
	b.sees("button", "Sign out")
}

// startUI starts `opera ui`, and returns the link that it prints.
func (w *workspace) startUI(args ...string) string {
	w.t.Helper()
	process := w.command(append([]string{"ui"}, args...)...)
	stdout, err := process.StdoutPipe()
	check(w.t, err)
	check(w.t, process.Start())
	w.t.Cleanup(func() {
		check(w.t, process.Process.Signal(syscall.SIGTERM))
		// A failed test may have left an operation waiting.
		defer time.AfterFunc(5*time.Second, func() { _ = process.Process.Signal(syscall.SIGTERM) }).Stop()
		check(w.t, process.Wait())
	})
	link, err := bufio.NewReader(stdout).ReadString('\n')
	check(w.t, err)
	return strings.TrimSpace(link)
}
