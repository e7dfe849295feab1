package access_test

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"testing"

	"rankloop/internal/access"
	"rankloop/internal/testbed"
	"rankloop/internal/testbed/stores"
	"rankloop/models"
)

type M = testbed.M

func TestOperatorsManageAccounts(t *testing.T) {
	t.Parallel()
	operator := testbed.Start(t).Operator
	const accounts = "/api/v1/admin/accounts"
	made := *operator
	made.APIKey = operator.Post(accounts, M{"slug": "team-a", "password": "long enough"}).Want(201).String("api_key")
	made.Get("/api/v1/account").Want(200).Has(M{"account": "team-a", "role": "owner", "plan": "team", "operator": false, "scopes": access.Scopes})
	operator.Post(accounts, M{"slug": "team-a", "password": "long enough"}).Want(409, "account_exists")
	operator.Post(accounts, M{"slug": "team-b", "password": "tiny7"}).Want(422).Has(M{"detail.0.loc.1": "password"}).Lacks("tiny7")

	operator.Patch("/api/v1/admin/workspaces/team-a", M{"plan": "free"}).Want(200).Has(M{"plan": "free"})
	operator.Patch("/api/v1/admin/workspaces/team-a", M{"max_storage_bytes": 5}).Want(200).Has(M{"plan": "free", "max_storage_bytes": 5})
	operator.Patch("/api/v1/admin/workspaces/team-a", M{"plan": "gold"}).Want(422)
	operator.Patch("/api/v1/admin/workspaces/nobody", M{"plan": "free"}).Want(404, "workspace_not_found")

	operator.Delete(accounts+"/"+operator.Account).Want(409, "own_account")
	operator.Delete(accounts + "/team-a").Want(204)
	made.Get("/api/v1/account").Want(401, "unauthenticated")
	operator.Get(accounts).Want(200).Has(M{"data.*.slug": []string{operator.Account}})
}

func TestKeysAreStoredHashedAndNeverGainScopes(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t)
	api, stranger := bed.Account(), bed.Account()
	made := api.Post("/api/v1/keys", M{"name": "ci", "scopes": []string{access.AccountManage, access.ModelsUse}}).Want(201)
	narrow := *api
	narrow.APIKey = made.String("api_key")
	var row models.APIKey
	stores.Must(t, bed.DB.Take(&row, "id = ?", made.Int("id")).Error)
	if bytes.Contains(row.Hash, []byte(narrow.APIKey)) || len(row.Prefix) > 10 {
		t.Errorf("the key can be read from %+v", row)
	}
	api.Get("/api/v1/keys").Want(200).Has(M{"total_count": 2}).Lacks(narrow.APIKey)

	narrow.Post("/api/v1/keys", M{"name": "wider", "scopes": []string{access.CollectionsRead}}).Want(403, "forbidden")
	narrow.Post("/api/v1/keys", M{"name": "same"}).Want(201).Has(M{"scopes": []string{access.AccountManage, access.ModelsUse}})
	api.Post("/api/v1/keys", M{"name": "none", "scopes": []string{}}).Want(422)
	api.Post("/api/v1/keys", M{"name": "theirs", "workspace": stranger.Account}).Want(404, "workspace_not_found")

	stranger.Delete("/api/v1/keys/"+made.String("id")).Want(404, "key_not_found")
	replica := narrow.On(bed.Replica())
	replica.Get("/api/v1/account").Want(200)
	api.Delete("/api/v1/keys/" + made.String("id")).Want(204)
	replica.Get("/api/v1/account").Want(401, "unauthenticated")
}

func TestMembers(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t)
	owner, guest := bed.Account(), bed.Account()
	members := "/api/v1/workspaces/" + owner.Account + "/members"
	owner.Do(http.MethodPut, members+"/"+guest.Account, M{"role": "member"}).Want(200)
	owner.Do(http.MethodPut, members+"/"+guest.Account, M{"role": "owner"}).Want(422)
	owner.Do(http.MethodPut, members+"/nobody", M{"role": "member"}).Want(404, "account_not_found")

	inside := guest.WithKey(M{"workspace": owner.Account})
	inside.Get(members).Want(200).Has(M{"total_count": 2})
	inside.Do(http.MethodPut, members+"/"+guest.Account, M{"role": "admin"}).Want(403, "forbidden")
	inside.Get(owner.ProjectPath()).Want(404, "project_not_found")
	inside.Get(guest.ProjectPath()).Want(404, "project_not_found")

	session := guest.SignedIn()
	session.Patch("/api/v1/sessions/current", M{"workspace": owner.Account}).Want(204)
	session.Get("/api/v1/account").Want(200).Has(M{"workspace": owner.Account, "role": "member"})

	owner.Do(http.MethodPut, members+"/"+guest.Account, M{"role": "admin"}).Want(200)
	inside.Delete(members+"/"+owner.Account).Want(409, "owner_is_fixed")
	owner.Delete(members + "/" + guest.Account).Want(204)
	inside.Get("/api/v1/account").Want(401)
	session.Get("/api/v1/account").Want(401)
	guest.Get("/api/v1/workspaces").Want(200).Has(M{"data.*.workspace": []string{guest.Account}})
}

func TestAKeyForAnothersWorkspaceReachesNothingElseOfItsAccount(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t)
	owner, guest := bed.Account(), bed.Operator
	owner.Do(http.MethodPut, "/api/v1/workspaces/"+owner.Account+"/members/"+guest.Account, M{"role": "admin"}).Want(200)
	inside, home := guest.WithKey(M{"workspace": owner.Account}), guest.Post("/api/v1/keys", M{"name": "home"}).Want(201)

	inside.Post("/api/v1/keys", M{"name": "way out", "workspace": guest.Account}).Want(404, "workspace_not_found")
	inside.Delete("/api/v1/keys/"+home.String("id")).Want(404, "key_not_found")
	for _, path := range []string{"/api/v1/admin/accounts", "/api/v1/sessions", "/api/v1/workspaces"} {
		inside.Get(path).Want(403, "forbidden")
	}
	sibling := inside.Post("/api/v1/keys", M{"name": "sibling"}).Want(201)
	inside.Get("/api/v1/keys").Want(200).Has(M{"data.*.workspace": []string{owner.Account, owner.Account}})
	inside.Delete("/api/v1/keys/" + sibling.String("id")).Want(204)
}

func TestTheThrottleCountsWrongTriesByNetwork(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t)
	api := bed.Account()
	signIn := func(password, address string) error {
		_, err := bed.Access.SignIn(t.Context(), access.Credentials{Account: api.Account, Password: password}, address)
		return err
	}
	for range 101 {
		stores.Must(t, signIn(api.Password, "192.0.2.1"))
	}
	for i := range 11 {
		if err := signIn("a wrong guess", fmt.Sprintf("2001:db8::%d", i)); errors.Is(err, access.ErrTooManyTries) != (i == 10) {
			t.Fatalf("try %d: %v", i+1, err)
		}
	}
	stores.Must(t, signIn(api.Password, "2001:db8:0:1::1"))
}

func TestSessions(t *testing.T) {
	t.Parallel()
	api := testbed.Start(t).Account()
	first, second := api.SignedIn(), api.SignedIn()
	if !first.Cookie.HttpOnly || first.Cookie.SameSite != http.SameSiteLaxMode {
		t.Errorf("the cookie is open to scripts or other sites: %v", first.Cookie)
	}
	first.Post("/api/v1/keys", M{"name": "k"}, "Sec-Fetch-Site", "same-origin").Want(201)
	first.Post("/api/v1/keys", M{"name": "k"}, "Sec-Fetch-Site", "same-site").Want(403, "forbidden")
	first.Post("/api/v1/keys", M{"name": "k"}, "Origin", "https://elsewhere.example").Want(403, "forbidden")
	first.Get("/api/v1/sessions").Want(200).Has(M{"data.*.current": []bool{true, false}})

	first.Do(http.MethodPut, "/api/v1/account/password", M{"current_password": "not this one", "password": "cafe\u0301 au lait"}).Want(422)
	first.Do(http.MethodPut, "/api/v1/account/password", M{"current_password": api.Password, "password": "cafe\u0301 au lait"}).Want(204)
	second.Get("/api/v1/account").Want(401)
	first.Delete("/api/v1/sessions/current").Want(204)
	first.Get("/api/v1/account").Want(401)
	api.Password = "caf\u00e9 au lait"
	api.SignedIn().Get("/api/v1/account").Want(200)
}

func TestSignInIsThrottled(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t)
	api := bed.Account().Anonymous()
	unknown := api.Post("/api/v1/sessions", M{"account": "nobody", "password": "a wrong guess"}).Want(401, "wrong_password")
	for range 10 {
		if wrong := api.Post("/api/v1/sessions", M{"account": api.Account, "password": "a wrong guess"}); !bytes.Equal(wrong.Body, unknown.Body) {
			t.Fatalf("a known account is refused differently: %s", wrong.Body)
		}
	}
	refused := api.Post("/api/v1/sessions", M{"account": api.Account, "password": api.Password}, "X-Forwarded-For", "127.0.0.9").Want(429, "too_many_tries")
	if refused.Header.Get("Retry-After") != refused.String("detail.retry_after_seconds") {
		t.Errorf("Retry-After is %q", refused.Header.Get("Retry-After"))
	}
	stores.Must(t, bed.DB.Exec("UPDATE password_tries SET expires_at = now()").Error)
	api.SignedIn()
}
