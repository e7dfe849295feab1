package catalog_test

import (
	"fmt"
	"slices"
	"sync"
	"testing"

	"rankloop/internal/catalog"
	"rankloop/internal/testbed"
	"rankloop/internal/testbed/stores"
)

// No foreign key ties events and their counts to a dataset, so this holds by the lock and a trigger.
func TestNoRowOutlivesItsDataset(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t)
	kept := bed.Dataset()
	kept.Report(testbed.Event("kept", "q")).Want(201)
	kept.Settings()
	for _, remove := range []func(d *testbed.Dataset) *testbed.Reply{
		func(d *testbed.Dataset) *testbed.Reply { return d.Delete(d.Path) },
		func(d *testbed.Dataset) *testbed.Reply { return d.Delete(d.ProjectPath()) },
		func(d *testbed.Dataset) *testbed.Reply {
			return bed.Operator.Delete("/api/v1/admin/accounts/" + d.Account)
		},
	} {
		d := bed.Dataset()
		var begun, ended sync.WaitGroup
		begun.Add(4)
		for reporter := range 4 {
			ended.Go(func() {
				done := sync.OnceFunc(begun.Done)
				defer done()
				for i := 0; ; i++ {
					reply := d.Report(testbed.Event(fmt.Sprint("e", reporter, "-", i), fmt.Sprint("q", i)))
					if reply.Status == 201 {
						reply = d.Get(d.Path + "/retrieval-settings")
					}
					if reply.Status != 200 {
						if reply.Status != 401 && reply.Status != 404 {
							t.Errorf("got %d %s", reply.Status, reply.Body)
						}
						return
					}
					done()
				}
			})
		}
		begun.Wait()
		remove(d).Want(204)
		ended.Wait()
	}
	for _, table := range []string{"events", "query_counts"} {
		var owners []int64
		stores.Must(t, bed.DB.Table(table).Pluck("dataset_id", &owners).Error)
		if !slices.Equal(owners, []int64{kept.DatasetID}) {
			t.Errorf("%s has rows of the datasets %v", table, owners)
		}
	}
}

func TestRevisionsAddedAtOnceAreNumberedInTurn(t *testing.T) {
	t.Parallel()
	api := testbed.Start(t).Account()
	path := api.ProjectPath() + "/models/default/revisions"
	var all sync.WaitGroup
	for range 6 {
		all.Go(func() { api.Post(path, nil).Want(201) })
	}
	all.Wait()
	api.Get(path).Want(200).Has(M{"data.*.revision": []int{1, 2, 3, 4, 5, 6, 7}})
	api.Get(api.ProjectPath() + "/models").Want(200).Has(M{"data.*.revision": []int{7}})
}

func TestAWorkspaceWithoutProjectsGetsExactlyOne(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t)
	api := bed.Account()
	caller, err := bed.Access.ByKey(t.Context(), api.APIKey)
	stores.Must(t, err)
	api.Delete(api.ProjectPath()).Want(204)
	var all sync.WaitGroup
	for range 6 {
		all.Go(func() {
			if project, err := bed.Catalog.WorkspaceProject(t.Context(), caller.WorkspaceID, ""); err != nil || project.Slug != catalog.Default {
				t.Errorf("got %+v, %v", project, err)
			}
		})
	}
	all.Wait()
	api.Get("/api/v1/projects").Want(200).Has(M{"total_count": 1})
	api.Get(api.ProjectPath() + "/datasets").Want(200).Has(M{"total_count": 1})
}
