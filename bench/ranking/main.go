// Ranking prints nDCG@10 for each stage of the search pipeline, on collections in BEIR's layout:
//
//	go run ./bench/ranking [flags] FOLDER...
//
// It takes the server's model settings from the environment, and caches what the models say.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"strings"

	"rankloop/internal/inference"
	"rankloop/internal/pipeline"
)

var (
	split    = flag.String("split", "test", "the judgments to score against; choose settings on train, never on test")
	most     = flag.Int("queries", 0, "score only this many queries of each collection, evenly spaced")
	rows     = regexp.MustCompile("")
	exact    = flag.Bool("exact", false, "score with unquantised vectors; with RANKLOOP_PRECISION=fp32 this is the reference for int8")
	learn    = flag.Bool("learn", false, "print what a tuning fitted on the train split gains; with -split train, by cross-validation")
	cacheDir = flag.String("cache", "", "the folder for the models' outputs (default: in the user's cache folder)")
)

func main() {
	flag.TextVar(rows, "rows", rows, "print only the rows that match this regular expression")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(inference.Patient(ctx), flag.Args())
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "ranking:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, folders []string) error {
	if len(folders) == 0 {
		return errors.New("name at least one folder with corpus.jsonl, queries.jsonl and qrels")
	}
	if *cacheDir == "" {
		home, err := os.UserCacheDir()
		if err != nil {
			return err
		}
		*cacheDir = filepath.Join(home, "rankloop", "ranking")
	}
	m, err := openModels(ctx, *cacheDir)
	if err != nil {
		return err
	}
	if *learn {
		for _, folder := range folders {
			err = errors.Join(err, printLearning(ctx, folder, m))
		}
		return err
	}
	collections, pipelines := make([]*collection, len(folders)), make([]pipeline.Pipeline, len(folders))
	header := "| nDCG@10 |"
	for i, folder := range folders {
		if collections[i], err = load(folder, *split, *most); err != nil {
			return err
		}
		if pipelines[i], err = collections[i].compile(ctx, m); err != nil {
			return err
		}
		if *exact {
			pipelines[i].Overlay = exactVectors{collections[i]}
		}
		header += fmt.Sprintf(" %s (%s, %d queries) |", collections[i].name, collections[i].language, len(collections[i].queries))
	}
	fmt.Printf("%s\n|%s\n", header, strings.Repeat("---|", len(folders)+1))
	for _, v := range variants() {
		if !rows.MatchString(v.name) {
			continue
		}
		line := "| " + v.name + " |"
		for i, c := range collections {
			score, err := c.score(ctx, pipelines[i], v)
			if err != nil {
				return err
			}
			line += fmt.Sprintf(" %.4f |", score)
		}
		fmt.Println(line)
	}
	return nil
}
