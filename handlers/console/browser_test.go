package console_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"rankloop/internal/testbed"
	"rankloop/internal/testbed/stores"
)

type M = testbed.M

// patience is long because tests share their cores; a passing test never waits it out.
const patience = 90 * time.Second

// browser is the one Chromium that all tests share.
var browser context.Context

func TestMain(m *testing.M) {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU, chromedp.WindowSize(1280, 800),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	defer release()
	var stop context.CancelFunc
	browser, stop = chromedp.NewContext(allocator)
	defer stop()
	if err := chromedp.Do(browser); err != nil {
		panic(fmt.Errorf("starting Chromium, which must be on the PATH: %w", err))
	}
	m.Run()
}

// tab is a visitor with cookies of their own. Any script error or breach of the content security policy fails its test.
type tab struct {
	t   *testing.T
	ctx context.Context
	url string
}

func newTab(t *testing.T, url string) *tab {
	t.Helper()
	ctx, closeTab := chromedp.NewContext(browser, chromedp.WithNewBrowserContext())
	b := &tab{t: t, ctx: ctx, url: url}
	var listeners sync.WaitGroup
	t.Cleanup(func() {
		closeTab()
		listeners.Wait()
	})
	stores.Must(t, chromedp.Do(ctx))
	messages, dialogs := chromedp.Console(ctx), chromedp.Events(ctx, page.JavascriptDialogOpening)
	listeners.Go(func() {
		for message, err := range messages {
			// The browser also logs each refusal by the API, which tests provoke.
			refusal := strings.Contains(message.Text, "responded with a status of 4")
			if err == nil && !refusal && (message.Type == "error" || message.Type == chromedp.ConsoleException) {
				t.Errorf("the browser logged: %s", message.Text)
			}
		}
	})
	listeners.Go(func() {
		for dialog, err := range dialogs {
			if err != nil {
				return
			}
			if dialog.Type == "alert" {
				t.Error("a user's text ran as a script")
			}
			_, _ = chromedp.Call(ctx, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: true})
		}
	})
	return b
}

// signIn opens a path as the client's account, through the form.
func signIn(t *testing.T, c *testbed.Client, path string) *tab {
	t.Helper()
	return newTab(t, c.URL).open(path).fill("[name=account]", c.Account).fill("[name=password]", c.Password).press("\r").sees("#account", c.Account)
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) *tab {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	stores.Must(b.t, chromedp.Do(ctx, steps...))
	return b
}

func (b *tab) open(path string) *tab {
	b.t.Helper()
	return b.do(chromedp.Navigate(b.url + path))
}

// text is what a script's expression gives.
func (b *tab) text(expression string) string {
	b.t.Helper()
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	stores.Must(b.t, err)
	return text
}

// until waits for a script's condition in a page that has loaded and is not at work, across navigations.
func (b *tab) until(condition string, args ...any) *tab {
	b.t.Helper()
	condition = fmt.Sprintf(condition, args...)
	settled := `document.readyState === "complete" && !document.querySelector("[aria-busy]") && !!(` + condition + ")"
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if holds, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool](settled)); holds {
			return b
		}
	}
	b.t.Fatalf("gave up waiting for %s on a page that says:\n%.3000s", condition, b.text("document.body.innerText"))
	return b
}

func (b *tab) sees(selector, text string) *tab {
	b.t.Helper()
	return b.until(`[...document.querySelectorAll(%q)].some(e => e.checkVisibility() && e.innerText.includes(%q))`, selector, text)
}

func (b *tab) lacks(selector string) *tab {
	b.t.Helper()
	return b.until(`![...document.querySelectorAll(%q)].some(e => e.checkVisibility())`, selector)
}

func (b *tab) click(selector string) *tab {
	b.t.Helper()
	return b.sees(selector, "").do(chromedp.Click(chromedp.CSS(selector)))
}

// fill types over what a field holds.
func (b *tab) fill(selector, text string) *tab {
	b.t.Helper()
	return b.sees(selector, "").until(`(e => { e.focus(); e.select(); return true })(document.querySelector(%q))`, selector).press(text)
}

// press types without waiting for the page. \r is Enter.
func (b *tab) press(keys string) *tab {
	b.t.Helper()
	for _, key := range keys {
		// chromedp sends a key's text as an event apart, which a page could not prevent as it can a keyboard's.
		events := kb.Encode(key)
		down, up := events[0], events[len(events)-1]
		down.Text = events[1].Text
		for _, event := range []*input.DispatchKeyEventParams{down, up} {
			_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, *event)
			stores.Must(b.t, err)
		}
	}
	return b
}

func (b *tab) choose(selector, name, content string) *tab {
	b.t.Helper()
	file := b.t.TempDir() + "/" + name
	stores.Must(b.t, os.WriteFile(file, []byte(content), 0o600))
	return b.sees(selector, "").do(chromedp.SetUploadFiles(chromedp.CSS(selector), []string{file}))
}
