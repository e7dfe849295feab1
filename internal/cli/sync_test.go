package cli

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"rankloop/internal/testbed/stores"
)

func handbook(t *testing.T) string {
	return write(t, filepath.Join(t.TempDir(), "Handbook"),
		"billing.md", "---\nteam: billing\nyear: 2024\n---\n# Billing\n\n## Refunds\n\nRefunds take five working days.\n",
		"account/reset password.md", "---\nteam: support\nyear: 2021\n---\n# Passwords\n\nChoose Forgot password to reset it. Refunds are elsewhere.\n",
		"cafe\u0301 \"menu\".txt", "Espresso is free on Fridays.\x1b[2J")
}

func TestSyncSendsOnlyWhatChanged(t *testing.T) {
	u, dir := newUser(t), handbook(t)
	write(t, dir, ".git/notes.md", "secret", "logo.png", "png", "Icon\r", "", "drafts/new.md", "secret")
	outside := write(t, t.TempDir(), "private.md", "secret")
	stores.Must(t, os.Symlink(filepath.Join(outside, "private.md"), filepath.Join(dir, "link.md")))
	sync := func(flags ...string) outcome {
		return u.run(append([]string{"sync", dir, "--exclude", "drafts/"}, flags...)...)
	}

	sync("--dry-run").want(0, "+ billing.md", "3 added", "Skipped 3 files")
	u.run("collections").want(0).lacks("handbook")
	sync().want(0, "rankloop activate -c handbook 1")
	u.run("search", "refunds").want(exitFailed, "rankloop activate")
	sync("--activate", "--json").want(0, `"uploaded": 0`, `"unchanged": 3`, `"active"`)
	u.run("search", "secret").want(0, "Nothing matches")
	u.run("search", "espresso").want(0, "«Espresso» is free", `café "menu".txt, bytes 0-`).lacks("\x1b")

	write(t, dir, "billing.md", "# Billing\n\n## Refunds\n\nRefunds take two days.\n", "new.md", "Parking is behind the building.")
	stores.Must(t, os.RemoveAll(filepath.Join(dir, "account")))
	sync("--dry-run").want(0, "+ new.md", "~ billing.md", "- account/reset password.md")
	sync("--activate", "--json").want(0, `"uploaded": 2`)
	u.run("search", "refunds").want(0, "Billing › Refunds", "two days").lacks("Forgot")

	sync("--activate", "--json", "--base-url", "https://example.com/docs/").want(0, `"uploaded": 0`)
	u.run("search", "refunds").want(0, "https://example.com/docs/billing.md#refunds")
	sync("--activate", "--base-url", "https://example.com/docs").want(0, "0 added, 0 changed, 0 removed, 3 unchanged", "World 3 is active")

	u.run("rollback").want(0, "World 2 is active again")
	u.run("rollback").want(0, "World 1 is active again")
	u.run("search", "refunds").want(0, "five working days")
	u.run("rollback").want(exitFailed, "no older World")
	u.run("activate").want(0, "World 3 is active")
	u.run("activate", "9").want(exitFailed, "404")
	u.run("rebuild").want(0, "whole already")
	if rows := strings.Split(u.run("worlds").want(0).out, "\n"); !strings.Contains(rows[1], "active") || !strings.Contains(rows[2], "+1 ~1 -1") {
		t.Error(rows)
	}
}

func TestAWrongFolderWipesNothing(t *testing.T) {
	u, dir := newUser(t), handbook(t)
	u.run("sync", dir, "--activate").want(0)
	onto := func(dir string, flags ...string) outcome {
		return u.run(append([]string{"sync", dir, "-c", "handbook", "--activate"}, flags...)...)
	}
	onto(dir+"s").want(exitFailed, "nothing was changed")
	onto(t.TempDir(), "--allow-removals").want(exitFailed, "nothing was changed")
	onto(dir, "--exclude", "*").want(exitFailed, "nothing was changed")
	onto(filepath.Join(dir, "account")).want(exitFailed, "remove 3 of the 3 documents", "--allow-removals")
	u.Get("/api/v1/collections/handbook/worlds/2").Want(http.StatusNotFound)
	onto(filepath.Join(dir, "account"), "--allow-removals").want(0, "World 2 is active")
}

func TestSyncFailsWithItsCompile(t *testing.T) {
	u := newUser(t)
	dir := write(t, t.TempDir(), "notes.md", "The old notes.")
	u.run("sync", dir, "-c", "notes", "--activate").want(0)
	write(t, dir, "notes.md", "", "scan.docx", "not a Word file")
	u.run("sync", dir, "-c", "notes", "--activate").want(exitFailed, "EMPTY_WORLD", "Not read in full, scan.docx")
	u.run("search", "notes").want(0, "The old")
}

func TestSyncsSideBySideNeverMix(t *testing.T) {
	u := newUser(t)
	var wg sync.WaitGroup
	outcomes := make([]outcome, 4)
	for i := range outcomes {
		dir := t.TempDir()
		for page := range 10 {
			write(t, dir, fmt.Sprint(page, ".md"), fmt.Sprintf("Page %d of edition e%d.", page, i%2))
		}
		wg.Go(func() { outcomes[i] = u.run("sync", dir, "-c", "shared", "--activate") })
	}
	wg.Wait()
	if !slices.ContainsFunc(outcomes, func(o outcome) bool { return o.code == 0 }) {
		t.Fatalf("none went through: %+v", outcomes)
	}
	for _, o := range outcomes {
		if o.code != 0 {
			o.want(exitFailed, "see `rankloop worlds`")
		}
	}
	found := u.run("search", "page", "-n", "20").want(0).out
	if n := strings.Count(found, "e0.") - strings.Count(found, "e1."); n != 10 && n != -10 {
		t.Errorf("the editions are mixed:\n%s", found)
	}
}

func TestAnErasedDocumentIsNotSyncedBack(t *testing.T) {
	u, dir := newUser(t), handbook(t)
	u.run("sync", dir, "--activate").want(0)
	u.run("erase", "documents", "billing.md").want(exitUsage, "--yes")
	u.run("erase", "documents", "biling.md", "--yes").want(exitFailed, "check their spelling: biling.md")
	u.run("erase", "documents", "billing.md", "--yes").want(0, "ERASED", "What remains")
	u.run("sync", dir, "--activate").want(0, "Left out billing.md")
	u.run("search", "refunds").want(0).lacks("five")
}

func TestExcludePatterns(t *testing.T) {
	files := fstest.MapFS{"a.md": {}, "a.txt": {}, "old/a.md": {}, "api/old/a.md": {}, "api/v1/old/a.md": {}}
	for pattern, want := range map[string]string{
		"*.md":       "a.txt",
		"old":        "a.md a.txt",
		"old/":       "a.md a.txt",
		"a.txt/":     "a.md a.txt api/old/a.md api/v1/old/a.md old/a.md",
		"/old":       "a.md a.txt api/old/a.md api/v1/old/a.md",
		"./api":      "a.md a.txt old/a.md",
		"api/**/old": "a.md a.txt old/a.md",
	} {
		found, _, err := folder{FS: files, exclude: []string{pattern}}.scan((&session{err: t.Output()}).bar())
		stores.Must(t, err)
		var ids []string
		for _, file := range found {
			ids = append(ids, file.ID)
		}
		if got := strings.Join(ids, " "); got != want {
			t.Errorf("%s leaves %s, want %s", pattern, got, want)
		}
	}
}
