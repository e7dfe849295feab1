package inference

import "context"

type (
	tenantKey  struct{}
	patientKey struct{}
)

// WithTenant says whose work this is, so that each tenant gets a share of the reranker.
func WithTenant(ctx context.Context, tenant string) context.Context {
	return context.WithValue(ctx, tenantKey{}, tenant)
}

// Tenant returns what WithTenant set, or "".
func Tenant(ctx context.Context) string {
	tenant, _ := ctx.Value(tenantKey{}).(string)
	return tenant
}

// Patient marks work that waits instead of degrading: compiles, tunings and evaluations.
// It waits for a model's download, runs behind live searches, and is never refused for load.
func Patient(ctx context.Context) context.Context {
	return context.WithValue(ctx, patientKey{}, true)
}

// IsPatient reports whether Patient marked ctx.
func IsPatient(ctx context.Context) bool {
	return ctx.Value(patientKey{}) != nil
}
