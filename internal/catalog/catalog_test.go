package catalog_test

import (
	"fmt"
	"testing"

	"rankloop/internal/testbed"
	"rankloop/internal/testbed/stores"
)

type M = testbed.M

func TestAProjectComesWithADatasetAndAModel(t *testing.T) {
	t.Parallel()
	api := testbed.Start(t).Account()
	api.Post("/api/v1/projects", M{"slug": "support"}).Want(201).Has(M{
		"project.owner_slug": api.Account, "project.type": "embedding", "project.capabilities": []string{"dataset.search_feedback"},
	})
	api.Post("/api/v1/projects", M{"slug": "support"}).Want(409, "project_exists")
	api.Post("/api/v1/projects", M{"slug": "Not A Slug"}).Want(422).Has(M{"detail.0.loc": []string{"body", "slug"}}).Lacks("Not A")
	path := "/api/v1/projects/" + api.Account + "/support"
	api.Get(path + "/datasets").Want(200).Has(M{"total_count": 1, "data.0.kind": "embedding", "data.0.archived_at": nil})
	api.Get(path + "/models").Want(200).Has(M{"data.*.slug": []string{"default"}, "data.0.revision": 1})
	api.Get("/api/v1/projects").Want(200).Has(M{"data.*.slug": []string{"default", "support"}})

	api.Patch(path, M{"capabilities": []string{}}).Want(200)
	api.Get(path).Want(200).Has(M{"project.capabilities": []string{}})
	api.Patch(path, M{}).Want(422)

	second := api.Post(path+"/datasets", M{"name": "second"}).Want(201).Int("id")
	api.Delete(fmt.Sprintf("%s/datasets/%d", api.ProjectPath(), second)).Want(404, "retrieval_dataset_not_found")
	api.Delete(fmt.Sprintf("%s/datasets/%d", path, second)).Want(204)
	api.Delete(path).Want(204)
	api.Get(path).Want(404, "project_not_found")
}

func TestModelsKeepTheirHistory(t *testing.T) {
	t.Parallel()
	api := testbed.Start(t).Account()
	path := api.ProjectPath() + "/models"
	api.Post(path, M{"slug": "mine"}).Want(201).Has(M{"revision": 1, "backend": nil})
	api.Post(path, M{"slug": "mine"}).Want(409, "model_exists")
	api.Post(path, M{"slug": "other", "backend": "http://127.0.0.1:1"}).Want(422).Has(M{"detail.0.loc.1": "backend"})
	api.Post(path+"/mine/revisions", nil).Want(201).Has(M{"slug": "mine", "revision": 2})
	api.Get(path + "/mine/revisions").Want(200).Has(M{"data.*.revision": []int{1, 2}})
	api.Delete(path + "/mine").Want(204)
	api.Post(path+"/mine/revisions", M{}).Want(404, "model_not_found")
	api.Get(path+"/%00%FF/revisions").Want(404, "model_not_found")
}

func TestAWorkspacesAdminReachesNoneOfItsProjects(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t)
	owner, other := bed.Account(), bed.Account()
	owner.Do("PUT", "/api/v1/workspaces/"+owner.Account+"/members/"+other.Account, M{"role": "admin"}).Want(200)
	admin := other.WithKey(M{"name": "there", "workspace": owner.Account})
	// Nor does a key that was made for another workspace reach its account's own.
	for _, of := range []*testbed.Client{owner, other} {
		admin.Get(of.ProjectPath()).Want(404, "project_not_found")
		admin.Delete(of.ProjectPath()).Want(404, "project_not_found")
		admin.Get(of.DatasetPath()+"/examples").Want(404, "retrieval_dataset_not_found")
		admin.Delete(of.DatasetPath()).Want(404, "retrieval_dataset_not_found")
	}
	admin.Get("/api/v1/projects").Want(200).Has(M{"total_count": 0})
	admin.Post("/api/v1/projects", M{"slug": "theirs"}).Want(403, "forbidden")
	for key, want := range map[string]int{owner.APIKey: 1, admin.APIKey: 0} {
		caller, err := bed.Access.ByKey(t.Context(), key)
		stores.Must(t, err)
		if own, err := bed.Catalog.OwnDatasets(t.Context(), caller); err != nil || len(own) != want || (want > 0 && own[0].ID != owner.DatasetID) {
			t.Errorf("%s owns %+v, %v", caller.Account, own, err)
		}
	}
}

func TestACollectionKeepsItsModelAndProject(t *testing.T) {
	t.Parallel()
	api := testbed.Start(t).Account()
	api.Post("/api/v1/collections", M{"id": "manual"}).Want(201)
	api.Delete(api.ProjectPath()+"/models/default").Want(409, "model_in_use")
	api.Delete(api.ProjectPath()).Want(409, "model_in_use")
	api.Get(api.DatasetPath() + "/examples").Want(200)
	api.Delete("/api/v1/collections/manual").Want(204)
	api.Delete(api.ProjectPath()).Want(204)
}

func TestAWorkspaceHoldsABoundedNumberOfDatasets(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t)
	api := bed.Account()
	stores.Must(t, bed.DB.Exec(`INSERT INTO datasets (project_id, name) SELECT project_id, name FROM datasets, generate_series(3, 1000) WHERE id = ?`, api.DatasetID).Error)
	api.Post(api.ProjectPath()+"/datasets", M{"name": "last"}).Want(201)
	api.Post(api.ProjectPath()+"/datasets", M{"name": "over"}).Want(409, "dataset_limit_reached")
	api.Post("/api/v1/projects", M{"slug": "over"}).Want(409, "dataset_limit_reached")
	api.Get("/api/v1/projects").Want(200).Has(M{"data.*.slug": []string{"default"}})
	bed.Account().Post("/api/v1/projects", M{"slug": "apart"}).Want(201)
}
