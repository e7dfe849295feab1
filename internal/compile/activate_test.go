package compile_test

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"rankloop/internal/testbed"
)

func TestTheOldWorldAnswersUntilTheLastAcceptedOneIsWhole(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t)
	c := bed.Account().Publish(policy("thirty"))
	bed.StopWorker()
	second, third := c.Snapshot(policy("sixty")), c.Snapshot(policy("ninety"))
	c.Post(c.WorldPath(third)+"/activate", nil).Want(202).Has(M{"status": "activating", "progress.stage": "queued"})
	c.Post(c.WorldPath(second)+"/activate", M{"expectedActiveVersion": 3}).Want(409, "ACTIVE_WORLD_CHANGED").Has(M{"activeVersion": 1})
	c.Post(c.WorldPath(second)+"/activate", M{"expectedActiveVersion": 1}).Want(202)
	c.Patch(c.Path, M{"language": "de-CH"}).Want(202).Has(M{"language": nil, "change.version": second, "change.language": "de", "status": "queued"})
	statuses(c, "superseded", "activating", "active")
	c.Delete(c.WorldPath(second)).Want(409, "WORLD_IN_USE")
	search(c, "refunds").Want(200).Has(M{"world.version": 1, "results.0.text": "Refunds take thirty days."})

	stop := bed.StartWorker()
	c.Settled().Has(M{"activeVersion": second, "change": nil, "language": "de", "retrievalIndex.profile.language": "de"})
	statuses(c, "superseded", "active", "retired")

	// Accepting the active World again withdraws what was accepted before.
	stop()
	c.Post(c.WorldPath(third)+"/activate", nil).Want(202)
	c.Post(c.WorldPath(second)+"/activate", nil).Want(202).Has(M{"status": "active"})
	wantCount(t, bed, "jobs WHERE status = 'queued'", 0)
	statuses(c, "superseded", "active", "retired")
}

func TestARollbackToThePreviousIndexNeedsNoWorker(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t)
	c := bed.Account().Publish(policy("thirty")).Publish(policy("sixty")).Publish(policy("ninety"))
	wantCount(t, bed, "blobs", 2)
	bed.StopWorker()
	c.Post(c.WorldPath(2)+"/activate", nil).Want(202).Has(M{"status": "active", "retrievalIndex.status": "compiled"})
	search(c, "refunds").Want(200).Has(M{"results.0.text": "Refunds take sixty days."})

	c.Post(c.WorldPath(1)+"/activate", M{"switch": "now"}).Want(202).Has(M{"status": "active", "retrievalIndex.status": "compiling"})
	search(c, "refunds").Want(409, "RETRIEVAL_RUN_NOT_FOUND").Has(M{"retrievalIndex.status": "compiling", "results": nil})
	bed.StartWorker()
	c.Post(c.Path+"/retrieval-index", nil).Want(200).Has(M{"retrievalIndex.status": "compiled"})
	search(c, "refunds").Want(200).Has(M{"results.0.text": "Refunds take thirty days."})
	wantCount(t, bed, "blobs", 2)
}

func TestAFailedCompileLeavesThePointer(t *testing.T) {
	t.Parallel()
	c := testbed.Start(t).Account().Publish(policy("thirty"))
	c.Post(c.WorldPath(c.Snapshot([]M{{"id": "policy", "text": " "}}))+"/activate", nil).Want(202)
	c.Settled().Has(M{"status": "failed", "activeVersion": 1, "retrievalIndex.status": "compiled", "change.retrievalIndex.errorClass": "EMPTY_WORLD"})
	c.Get(c.WorldPath(2)).Want(200).Has(M{"status": "failed", "problems.*.id": []string{"policy"}, "problems.0.class": "EMPTY"})
	c.Get(c.WorldPath(1)).Want(200).Has(M{"problemCount": 0})
	search(c, "refunds").Want(200).Has(M{"world.version": 1})
	c.Post(c.Path+"/worlds/99999999999/activate", nil).Want(404, "WORLD_NOT_FOUND")
	c.Post(c.WorldPath(1)+"/activate", M{"switch": "soon"}).Want(400, "INVALID_REQUEST").Has(M{"field": "switch"})
}

func TestAnyRushOfActivationsEndsAtTheLastOne(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t)
	bed.StartWorker()
	c := bed.Account().Publish(policy("1"))
	for version := 2; version <= 4; version++ {
		c.Snapshot(policy(strconv.Itoa(version)))
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5 {
		last := 0
		for range 8 {
			last = 1 + random.IntN(4)
			c.Post(c.WorldPath(last)+"/activate", nil).Want(202)
			reply := search(c, "refunds").Want(200)
			reply.Has(M{"results.0.text": "Refunds take " + reply.String("world.version") + " days."})
		}
		c.Settled().Has(M{"activeVersion": last, "status": "completed"})
		wantCount(t, bed, "worlds WHERE status IN ('active', 'activating')", 1)
		if n := count(t, bed, "blobs"); n > 2 {
			t.Fatalf("%d index files are kept", n)
		}
	}
}

func TestEveryCompileRoutePassesOneBar(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t)
	owner, member := bed.Account(), bed.Account()
	c := owner.Publish(policy("thirty"))
	owner.Do("PUT", "/api/v1/workspaces/"+owner.Account+"/members/"+member.Account, M{"role": "member"}).Want(200)
	refused := func(caller *testbed.Client, status int, code string) {
		t.Helper()
		for _, route := range [][2]string{
			{"PATCH", ""}, {"DELETE", ""}, {"POST", "/worlds/1/activate"}, {"DELETE", "/worlds/1"}, {"POST", "/retrieval-index"},
			{"POST", "/erasures"}, {"GET", "/erasures/x"},
		} {
			caller.Do(route[0], c.Path+route[1], nil).Want(status, code)
		}
	}
	refused(member, 404, "COLLECTION_NOT_FOUND")
	refused(owner.WithScopes("collections:read", "collections:write", "account:manage"), 403, "SCOPE_REQUIRED")
	refused(member.WithKey(M{"workspace": owner.Account}), 403, "ROLE_REQUIRED")
	owner.WithScopes("collections:compile").Delete(c.Path).Want(403, "SCOPE_REQUIRED")
	bed.Operator.Patch("/api/v1/admin/workspaces/"+owner.Account, M{"plan": "free"}).Want(200)
	refused(owner, 403, "PLAN_REQUIRED")
}
