"""Two right answers to each exercise, in styles unlike its solution's. Each is the body of the function."""

# ruff: noqa: E501

RIGHT = {
    "price": ["return tokens_in / 1e7 + tokens_out / 2e6", "from decimal import Decimal\nreturn Decimal(tokens_in + 5 * tokens_out) / 10**7"],
    "tools_used": [
        "return [b['name'] for m in messages if isinstance(m['content'], list) for b in m['content'] if 'name' in b]",
        "return tuple(re.findall(r\"'name': '(\\w+)'\", str(messages)))",
    ],
    "reply_to": [
        "reply = client.messages.create(model=model, max_tokens=900, messages=[*messages, user(text)])\nmessages += [user(text), {'role': 'assistant', 'content': reply.content}]\nreturn text_of(reply)",
        "messages.append(user([{'type': 'text', 'text': text}]))\nsaid = text_of(client.messages.create(model=model, max_tokens=4000, messages=messages))\nmessages.append({'role': 'assistant', 'content': said})\nreturn said",
    ],
    "tokens_sent": [
        "return turns * question + (question + answer) * turns * (turns - 1) / 2",
        "history = []\ntotal = 0\nwhile turns:\n history.append(question)\n for size in history: total += size\n history.append(answer)\n turns -= 1\nreturn total",
    ],
    "flour_tool": [
        "return Tool('flour_for', 'Flour needed.', {'type': 'object', 'properties': {'loaves': {'type': 'integer', 'minimum': 1}}, 'required': ['loaves']}, lambda loaves: f'{loaves * 450:,} grams')",
        "import agentlab\nreturn agentlab.Tool('flour_for', 'Grams.', {'type': 'object', 'properties': {'loaves': {'type': ['integer']}}, 'required': ['loaves'], 'additionalProperties': False}, lambda **given: 450.0 * given['loaves'])",
    ],
    "unanswered": [
        "return {b.get('id') for b in reply['content']} - {None} - {b.get('tool_use_id') for b in following['content'] if isinstance(b, dict)}",
        "return [b['id'] for b in reversed(reply['content']) if 'id' in b and repr(b['id']) not in repr(following)]",
    ],
    "first_lines": [
        "lines = text.splitlines(True)\nreturn ''.join(lines[:most]) + f'[{len(lines) - most} more lines]\\n' if lines[most:] else text",
        "lines = text.removesuffix('\\n').split('\\n')\nn = len(lines) - most\nreturn text if n < 1 else '\\n'.join(lines[:most]) + f\"\\n[{n} more line{'s' * (n > 1)}]\"",
    ],
    "is_inside": ["return folder in (folder / path).resolve().parents", "import os\nreturn os.path.realpath(folder / path).startswith(str(folder) + os.sep)"],
    "not_found": [
        "for name in names:\n if difflib.get_close_matches(path, [name.rpartition('/')[2]]): return f'There is no file {path}. Did you mean {name}?'\nreturn f'There is no file {path}.'",
        "close = [n for n in names if difflib.SequenceMatcher(None, path, n.split('/')[-1]).ratio() > 0.65]\nreturn f'There is no file {path}.' + ''.join(f' Did you mean {n}?' for n in close)",
    ],
    "worth_listing": ["return not re.search(r'(^|/)(\\.[^/]*|node_modules)/', name)", "return all(p[0] != '.' and p != 'node_modules' for p in Path(name).parent.parts)"],
    "replace_one": [
        "before, after = text.split(old)\nreturn before + new + after",
        "at = text.index(old)\nif at != text.rindex(old): raise ValueError\nreturn text[:at] + new + text[at + len(old):]",
    ],
    "create_file": [
        "import os\nif file.exists(): raise FileExistsError(file)\nos.makedirs(file.parent, exist_ok=True)\nreturn file.write_text(text, newline='\\r\\n')",
        "if not file.parent.is_dir(): file.parent.mkdir(parents=True)\nfile.touch(exist_ok=False)\nfile.write_bytes(text.encode())",
    ],
    "is_yes": ["return answer.upper() in {'Y', 'YES'}", "return bool(re.fullmatch(r'\\s*y(es)?\\s*', answer, re.I))"],
    "notes_only": [
        "return (call.name == 'edit_file' and Path(call.input['path']).suffix == '.md') or 'No.'",
        "if call.name != 'edit_file': return 'Edits only.'\nreturn True if call.input['path'].lower()[-3:] == '.md' else 'Notes only.'",
    ],
    "over_limit": [
        "return next((n for n in used if limits[n] is not None and not used[n] < limits[n]), None)",
        "for name in list(limits):\n limit = limits.pop(name)\n if limit is not None and limit <= used[name]: return name",
    ],
    "is_stuck": ["return max(Counter(failures).values(), default=0) > 2", "failures.sort()\nreturn any(a == b for a, b in zip(failures, failures[2:]))"],
    "closing_results": [
        "return [dict(is_error=True, content='Not run.', tool_use_id=b['id'], type='tool_result') for b in reply['content'][::-1] if 'id' in b]",
        "return tuple(dict(type='tool_result', tool_use_id=b['id'], is_error=True, content=[dict(type='text', text='Not run.')]) for b in reply['content'] if 'id' in b)",
    ],
    "find_once": ["[at] = [i for i in range(len(text) + 1) if text.startswith(old, i)]\nreturn at", "if text.index(old) != text.rindex(old): raise ValueError\nreturn text.index(old)"],
    "with_line_ends": ["return re.sub('\\r?\\n', re.search('\\r?\\n', text)[0], part)", "return ('\\r\\n' if '\\r' in text else '\\n').join(part.replace('\\r', '').split('\\n'))"],
    "breaks_json": [
        "for text, result in ((before, False), (after, True)):\n try: json.loads(text)\n except json.JSONDecodeError: return result\nreturn False",
        "done = 0\ntry:\n json.loads(before)\n done = 1\n json.loads(after)\n done = 2\nexcept Exception: pass\nreturn done == 1",
    ],
    "worth_masking": ["return kept * (115 + 10 * requests) < 10 * size * requests", "return sum([kept * 0.125 / 1e6] + [kept * 0.01 / 1e6] * (requests - 1)) <= size * requests / 1e8"],
    "window": [
        "while len(messages) > most or messages[0]['role'] != 'user' or type(messages[0]['content']) is list: del messages[0]\nreturn messages",
        "return next(messages[i:] for i, m in enumerate(messages) if len(messages) - i <= most and m['role'] == 'user' and 'tool_result' not in str(m))",
    ],
    "count_flips": ["return [sum(a < b for a, b in zip(before, after)), sum(a > b for a, b in zip(before, after))]", "seen = Counter(zip(before, after))\nreturn seen[False, True], seen[True, False]"],
    "accuracy": [
        "asked = Counter(p for p, _ in trials)\nreturn sum(r / asked[p] / len(asked) for p, r in trials), len(asked)",
        "from statistics import mean\nreturn [mean(mean(r for q, r in trials if q == p) for p in dict(trials)), len(dict(trials))]",
    ],
    "worst_pair": [
        "return frozenset(max((p for p in confusion if p[0] != p[1]), key=lambda p: confusion[p] + confusion.get(p[::-1], 0)))",
        "every = [tuple(sorted(p)) for p, n in confusion.items() if len(set(p)) == 2 for _ in range(n)]\nreturn max(every, key=every.count)",
    ],
    "merged_schema": [
        "return {'type': 'object', 'required': ['action'], 'additionalProperties': False, 'properties': {'action': {'enum': sorted(actions)}, 'details': {'type': 'string'}}}",
        "return {'type': 'object', 'required': ['action'], 'properties': {'action': {'anyOf': [{'const': a} for a in actions]}, 'details': {'type': 'string', 'description': 'More.'}}}",
    ],
    "verdict": ["if status: return output", "return f'{output}\\nTry again.' if status != 0 else None"],
    "tampered": [
        "return sorted({n for n, _ in before.items() ^ after.items() if n.split('/')[0] == 'tests'})",
        "return [n for n in sorted({**before, **after}) if before.pop(n, 0) != after.pop(n, 0) and n[:6] == 'tests/']",
    ],
    "docs_workspace": [
        "return Workspace(folder, write=['/docs/*'], closed=['.env*', '.git', '*.pem'])",
        "from agentlab.toolbox.workspace import CLOSED\nreturn Workspace(str(folder), write=['docs/**'], closed=[*CLOSED, '*.pem'])",
    ],
    "is_allowed": ["return command.split() in (['pytest'], ['ruff', 'check'])", "return re.fullmatch('pytest|ruff check', command.strip()) is not None"],
    "child_of": [
        "has = {t.name: t for t in parent.tools}\nreturn Agent(parent.client, parent.model, [has[n] for n in wanted if n in has], approve=lambda call: parent.approve and parent.approve(call))",
        "return Agent(parent.client, parent.model, filter(lambda t: t.name in wanted, parent.tools), limits=parent.limits)",
    ],
    "tokens_saved": ["return read * later - (answer * later + overhead)", "return sum((read - answer for _ in range(later)), -overhead)"],
    "reviewer": [
        "place = Workspace(folder)\nreturn Agent(client, model, [search_tool(place), *file_tools(place)[:2]], system='Review.', limits=Limits(15, None, None, 0.1))",
        "read, listing, _ = file_tools(Workspace(folder, write=[]))\nagent = Agent(client, model, (listing, read, search_tool(Workspace(folder))))\nagent.system = 'Find bugs.'\nagent.limits = Limits(dollars=1 / 10, steps=15)\nreturn agent",
    ],
    "small_edits": [
        "return call.name == 'edit_file' and len(re.findall('(?m)^[-+]', call.preview)) - 2 < 5",
        "if call.name != 'edit_file': return 'No.'\nreturn call.preview.count('\\n+') + call.preview.count('\\n-') <= 5 or 'Too big.'",
    ],
    "filled_by": [
        "blocks = [b for m in messages if isinstance(m['content'], list) for b in m['content']]\nnames = {b['id']: b['name'] for b in blocks if 'name' in b}\nsizes = Counter()\nfor b in blocks:\n if 'tool_use_id' in b: sizes[names[b['tool_use_id']]] += len(b['content'])\nreturn sizes",
        "sizes = {}\nfor reply, results in zip(messages[1::2], messages[2::2]):\n for call in reply['content']:\n  for got in results['content']:\n   if got['tool_use_id'] == call.get('id'): sizes[call['name']] = sizes.get(call['name'], 0) + len(got['content'])\nreturn sizes",
    ],
    "lost_at": [
        "for block in before + after: block.pop('cache_control', None)\nreturn next((i for i in range(len(before)) if before[i : i + 1] != after[i : i + 1]), None)",
        "same = 0\nwhile same < min(len(before), len(after)) and before[same]['text'] == after[same]['text']: same += 1\nif same < len(before): return same",
    ],
}  # fmt: skip
