package wire

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// windowWords lead up to the limit in an overflow's message.
var windowWords = []string{
	`maximum context length is `, `maximum model length of `, // OpenAI, OpenRouter, vLLM
	`n_ctx\W{1,3}`, `available context size \(`, `context length of only `, // llama.cpp, LM Studio
	`\(tpm\): limit `,                      // a minute's allowance, which no one request may exceed
	`tokens > `,                            // Anthropic
	`maximum number of tokens allowed \(?`, // Gemini
	`too large for model with `,            // Mistral
}

var (
	windowPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(?:` + strings.Join(windowWords, "|") + `)(\d+(?:,\d{3})*)\b`)
	})
	waitPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(?:try again in|retry after) ((?:[\d.]+ ?(?:ms|h|m|s))+)(?:econds?|inutes?|ours?)?\b`)
	})
)

// statedWindow is the number of tokens that an overflow's words give as the limit, or 0.
func statedWindow(text string) int {
	match := windowPattern().FindStringSubmatch(text)
	if match == nil {
		return 0
	}
	window, err := strconv.Atoi(strings.ReplaceAll(match[1], ",", ""))
	if err != nil {
		return 0
	}
	return window
}

// statedWait is the pause that a rate limit's words ask for, or 0. Inside a
// stream there is no header to give it.
func statedWait(text string) time.Duration {
	match := waitPattern().FindStringSubmatch(text)
	if match == nil {
		return 0
	}
	wait, _ := time.ParseDuration(strings.ToLower(strings.ReplaceAll(match[1], " ", ""))) // 0 if it is none
	return wait
}
