//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	"rankloop/internal/inference/inferencetest"
)

// What is promised, with room for a busy machine where the promise is only "quick".
const (
	resumeWithin = 30 * time.Second
	refuseWithin = 10 * time.Second
)

// A fault breaks something, checks what is promised meanwhile, and mends it.
type fault struct {
	name   string
	inject func(s *soak, ctx context.Context, random *rand.Rand) error
	// beside says that it overlaps the next fault: it must keep no API server from answering.
	beside bool
	// slow says that it outlasts a lease or a timeout, so it runs alone and only in some rounds.
	slow bool
}

var faults = []fault{
	{name: "kill an api", inject: (*soak).killAPI},
	{name: "freeze an api", inject: (*soak).freezeAPI},
	{name: "terminate an api", inject: (*soak).terminateAPI},
	{name: "kill a worker", inject: (*soak).killWorker, beside: true},
	{name: "freeze a worker", inject: (*soak).freezeWorker, beside: true},
	{name: "terminate a worker", inject: (*soak).terminateWorker, beside: true},
	{name: "restart Postgres", inject: (*soak).restartPostgres},
	{name: "kill Postgres", inject: (*soak).killPostgres},
	{name: "flush Redis", inject: (*soak).flushRedis},
	{name: "stop Redis", inject: (*soak).stopRedis},
	{name: "freeze Redis", inject: (*soak).freezeRedis},
	{name: "fail Redis over", inject: (*soak).failOver},
	{name: "corrupt a cached index", inject: (*soak).corruptCache},
	{name: "corrupt a stored piece", inject: (*soak).corruptPiece},
	{name: "fill a cache's disk", inject: (*soak).fillDisk},
	{name: "fail the model", inject: (*soak).failModel, beside: true},
	{name: "freeze Postgres", inject: (*soak).freezePostgres, slow: true},
	{name: "kill the workers in a job", inject: (*soak).killInJob, slow: true},
	{name: "freeze an api that holds a lock", inject: (*soak).freezeHolder, slow: true},
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

// linger keeps a fault in place while the load meets it.
func linger(ctx context.Context, random *rand.Rand) {
	pause(ctx, time.Duration(200+random.IntN(800))*time.Millisecond)
}

// serves expects each server to take a report, a review and a search at the first try.
func (s *soak) serves(ctx context.Context, apis ...*server) error {
	for _, api := range apis {
		call, id := s.witness.on(api), s.witness.events.newID("")
		if err := s.witness.events.report(ctx, call, id); err != nil {
			return err
		}
		_, err := s.witness.worlds.mustSearch(ctx, call)
		if err := errors.Join(err, s.witness.events.promote(ctx, call, id)); err != nil {
			return err
		}
	}
	return nil
}

var modelFaults = map[string]inferencetest.Fault{
	"down": {Status: http.StatusInternalServerError}, "throttled": {Status: http.StatusTooManyRequests, RetryAfter: "1"},
	"stalled": {Delay: 3 * time.Second}, "short": {DropOne: true}, "NaN": {NaN: true},
}

func (s *soak) failModel(ctx context.Context, random *rand.Rand) error {
	how := pick(random, slices.Sorted(maps.Keys(modelFaults)))
	s.model.SetFault(modelFaults[how])
	defer s.model.SetFault(inferencetest.Fault{})
	linger(ctx, random)
	found, err := s.busy[0].worlds.mustSearch(ctx, s.busy[0].call)
	if err != nil {
		return fmt.Errorf("with the model %s: %w", how, err)
	}
	return expect(found.admits("dense"), "with the model %s the degradations are %q", how, found.Degradations)
}
