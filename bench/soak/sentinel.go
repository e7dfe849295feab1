//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"rankloop/internal/local"
)

const masterName = "rankloop"

// redisSet is a master and a replica, watched by three sentinels.
type redisSet struct {
	url       string
	nodes     []*redisNode
	sentinels []*process
	sentinel  *redis.SentinelClient
}

type redisNode struct {
	process
	port   string
	client *redis.Client
}

func (r *redisSet) start(ctx context.Context, dir string) error {
	logging.Disable()
	server, err := local.FindRedis(ctx)
	if err != nil {
		return err
	}
	ports, err := freePorts(5)
	if err != nil {
		return err
	}
	for i, port := range ports[:2] {
		name := fmt.Sprint("redis-", i)
		r.nodes = append(r.nodes, &redisNode{
			port: port, client: redis.NewClient(&redis.Options{Addr: host + ":" + port, MaxRetries: -1, DialerRetries: 1}),
			process: process{name: name, log: filepath.Join(dir, "logs", name+".log"), command: []string{
				server, "--bind", host, "--port", port, "--replica-announce-ip", host, "--dir", dir, "--dbfilename", name + ".rdb",
				// Without compression a dumped key can be searched for text.
				"--save", "", "--rdbcompression", "no", "--repl-diskless-sync-delay", "0", "--repl-diskless-load", "swapdb",
			}},
		})
	}
	if err := r.revive(ctx, r.nodes[0]); err != nil {
		return err
	}
	for i, port := range ports[2:] {
		name := fmt.Sprint("sentinel-", i)
		file := filepath.Join(dir, name+".conf")
		settings := fmt.Sprintf("bind %[1]s\nport %[2]s\nsentinel announce-ip %[1]s\nsentinel monitor %[3]s %[1]s %[4]s 2\n"+
			"sentinel down-after-milliseconds %[3]s 2000\nsentinel failover-timeout %[3]s 4000\n", host, port, masterName, ports[0])
		sentinel := &process{name: name, log: filepath.Join(dir, "logs", name+".log"), command: []string{server, file, "--sentinel"}}
		r.sentinels = append(r.sentinels, sentinel)
		if err := errors.Join(os.WriteFile(file, []byte(settings), 0o600), sentinel.start()); err != nil {
			return err
		}
	}
	r.sentinel = redis.NewSentinelClient(&redis.Options{Addr: host + ":" + ports[2]})
	r.url = fmt.Sprintf("redis://%[1]s:%[2]s/0?master_name=%[5]s&addr=%[1]s:%[3]s&addr=%[1]s:%[4]s", host, ports[2], ports[3], ports[4], masterName)
	return nil
}

// revive starts the nodes that are down, and waits until the replica follows.
func (r *redisSet) revive(ctx context.Context, master *redisNode) error {
	for _, node := range r.nodes {
		var role []string
		if node != master {
			role = []string{"--replicaof", host, master.port}
		}
		if node.cmd == nil || !node.alive() {
			if err := node.start(role...); err != nil {
				return err
			}
		}
	}
	return until(ctx, "Redis has a replica", func() error {
		return expect(slices.ContainsFunc(r.nodes, func(node *redisNode) bool {
			return strings.Contains(node.client.Info(ctx, "replication").Val(), "master_link_status:up")
		}), "none follows")
	})
}

// master waits until the sentinels name a live one.
func (r *redisSet) master(ctx context.Context) (master *redisNode, err error) {
	err = until(ctx, "Redis has a master", func() error {
		address, err := r.sentinel.GetMasterAddrByName(ctx, masterName).Result()
		if err != nil {
			return err
		}
		master = r.nodes[slices.IndexFunc(r.nodes, func(node *redisNode) bool { return node.port == address[1] })]
		return master.client.Set(ctx, "soak", 1, 0).Err()
	})
	return master, err
}

func (r *redisSet) stop() {
	for _, sentinel := range r.sentinels {
		sentinel.kill()
	}
	for _, node := range r.nodes {
		node.kill()
	}
}
