# Counts the words of the files in texts/. "heddle get APP" then fetches total.txt.
name: wordcount
stages:
  - name: map
    tasks: 3
    files: [texts]
    resources: {memory: 128MiB}
    command: |
      tr -cs 'A-Za-z' '\n' < texts/$HEDDLE_TASK_INDEX.txt | tr 'A-Z' 'a-z' | sort | uniq -c > counts.txt
    outputs: [counts.txt]

  # Three tasks made a counts.txt, so here they are counts.map-0.txt and so on.
  - name: reduce
    after: [map]
    resources: {memory: 128MiB}
    command: |
      awk '{ n[$2] += $1 } END { for (word in n) print n[word], word }' counts*.txt | sort -k1,1nr -k2 > total.txt
    outputs: [total.txt]
