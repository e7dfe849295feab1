package inprocess

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
)

// The ways to turn a row for each token into one vector.
const (
	poolMean = "mean"
	poolCLS  = "cls"
)

// recipe is what sentence-transformers does around the encoder.
type recipe struct {
	pooling                     string
	queryPrefix, documentPrefix string
	lowercase                   bool
	length                      int // the most tokens in a run, or 0 if the tokenizer's limit holds
}

// readRecipe follows sentence-transformers, which takes the mean of a model that lists no modules.
func readRecipe(ctx context.Context, files Files) (recipe, error) {
	var modules []struct {
		Type string `json:"type"`
		Path string `json:"path"`
	}
	var encoder struct {
		Length    int  `json:"max_seq_length"`
		Lowercase bool `json:"do_lower_case"`
	}
	var model struct {
		Prompts map[string]string `json:"prompts"`
		Default string            `json:"default_prompt_name"`
	}
	if err := errors.Join(
		optional(readJSON(ctx, files, "modules.json", &modules)),
		optional(readJSON(ctx, files, "sentence_bert_config.json", &encoder)),
		optional(readJSON(ctx, files, "config_sentence_transformers.json", &model)),
	); err != nil {
		return recipe{}, err
	}
	prompts := model.Prompts
	r := recipe{
		pooling: poolMean, length: encoder.Length, lowercase: encoder.Lowercase,
		queryPrefix:    cmp.Or(prompts["query"], prompts[model.Default]),
		documentPrefix: cmp.Or(prompts["document"], prompts["passage"], prompts["corpus"], prompts[model.Default]),
	}
	for _, module := range modules {
		switch kind := module.Type[strings.LastIndex(module.Type, ".")+1:]; kind {
		case "Transformer", "Normalize":
		case "Pooling":
			var err error
			if r.pooling, err = readPooling(ctx, files, path.Join(module.Path, "config.json")); err != nil {
				return recipe{}, err
			}
		default:
			return recipe{}, unsupported(fmt.Errorf("it has a %s module", kind))
		}
	}
	return r, nil
}

// readPooling reads both spellings: one pooling_mode, or an older flag for each mode.
func readPooling(ctx context.Context, files Files, name string) (string, error) {
	var config map[string]any
	if err := readJSON(ctx, files, name, &config); err != nil {
		return "", err
	}
	if config["include_prompt"] == false {
		return "", unsupported(errors.New("its pooling leaves the prompt out"))
	}
	mode, _ := config["pooling_mode"].(string)
	for key, value := range config {
		if flag, ok := strings.CutPrefix(key, "pooling_mode_"); ok && value == true {
			mode += flag
		}
	}
	switch mode {
	case poolMean, "mean_tokens":
		return poolMean, nil
	case poolCLS, "cls_token":
		return poolCLS, nil
	}
	return "", unsupported(errors.New("its pooling is neither mean nor CLS"))
}
