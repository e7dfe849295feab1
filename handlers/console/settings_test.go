package console_test

import (
	"net/http"
	"testing"

	"rankloop/internal/testbed"
)

func TestSigningInAndOut(t *testing.T) {
	t.Parallel()
	user := testbed.Start(t).Account()
	b := newTab(t, user.URL).open("/settings/account")
	b.fill("[name=account]", user.Account).fill("[name=password]", "not it\r").sees("[role=alert]", "password")
	b.fill("[name=password]", user.Password+"\r").sees("main", "this browser")

	b.fill("[name=current_password]", user.Password+"\tanother one\r").sees(".toast", "changed")
	b.click("#account summary").click(`#account [data-api^=DELETE]`).sees("button", "Sign in")
	b.fill("[name=account]", user.Account).fill("[name=password]", "another one\r").sees("#account", user.Account)

	user.Delete("/api/v1/sessions/" + user.Get("/api/v1/sessions").String("data.0.id")).Want(http.StatusNoContent)
	b.open("/settings").sees("button", "Sign in")
}

func TestAKeyIsShownOnceWithJustItsScopes(t *testing.T) {
	t.Parallel()
	user := testbed.Start(t).Account()
	b := signIn(t, user, "/settings")
	// No box ticked must not mean all scopes, as leaving the field out would.
	b.fill("#key [name=name]", "reporter\r").sees("#key [role=alert]", "at least one scope")
	b.click(`[value="feedback:report"]`).click("#key button").sees("#secret", "fnf_")

	reporter := *user
	reporter.APIKey = b.text("secret.textContent")
	reporter.Get("/api/v1/account").Has(M{"scopes": []string{"feedback:report"}})
	b.click("[data-close]").sees("td", "reporter").until(`secret.textContent === ""`)
	b.click("tbody tr:last-child button").sees(".toast", "revoked")
	reporter.Get("/api/v1/account").Want(http.StatusUnauthorized)
}

func TestAMemberSwitchesWorkspace(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t)
	owner, member := bed.Account(), bed.Account()
	docs := owner.Collection()
	docs.Snapshot(testbed.Documents(manual))
	signIn(t, owner, "/settings/members").fill("#member input", member.Account+"\r").sees("td", member.Account)

	b := signIn(t, member, "/settings").click("#account summary").click(`#account [data-body*="` + owner.Account + `"]`)
	b.click("td.wide a").sees(".notice", "not activate").sees("#world-1", "candidate").lacks("#world-1 button")
	b.open("/settings/projects").sees(".notice", "Only its owner").lacks("#project")

	// A page of one workspace must not write to the other's collection of the same id.
	b.open("/collections/" + docs.ID + "/documents")
	member.Post("/api/v1/collections", M{"id": docs.ID}).Want(http.StatusCreated)
	member.Patch("/api/v1/sessions/"+member.Get("/api/v1/sessions").String("data.0.id"), M{"workspace": member.Account}).Want(http.StatusNoContent)
	b.choose("#upload [multiple]", "new.md", "text").click("#upload button").sees("[role=alert]", "another tab")
	member.Get(docs.Path + "/documents").Has(M{"data": []M{}})
}

func TestAnOperatorChangesAPlan(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t)
	b := signIn(t, bed.Operator, "/operators")
	b.fill("#new-account [name=slug]", "aaa").fill("#new-account [name=password]", "long enough\r").click("[data-close]")
	b.sees("td", "aaa").until(`document.querySelector("[name=plan]").value = "free"`).fill("[name=max_storage_bytes]", "5\r").sees(".toast", "free")
	bed.Operator.Get("/api/v1/admin/accounts").Has(M{"data.0.plan": "free", "data.0.max_storage_bytes": 5 << 20, "data.0.operator": false})
}
