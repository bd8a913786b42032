// Wiring: skills.
import type { Content } from '../../core/messages.ts';
import { asSkillName, describeBroken, type Skill, skillFinder } from '../../extensions/skills/find.ts';
import { skillIn } from '../../extensions/skills/heading.ts';
import { describeMatches, describeSkills, listingLimit } from '../../extensions/skills/listing.ts';
import { loadSkill } from '../../extensions/skills/load.ts';
import { standingTexts } from '../../extensions/standing-texts.ts';
import type { Extension } from '../../loop/extension.ts';
import { failure, success } from '../../tools/make-tool.ts';
import { skillTool } from '../../tools/skill.ts';
import type { OpenExtension, Surroundings } from './surroundings.ts';

export const openSkills: OpenExtension = async (surroundings) => {
  const { setup, trail, model } = surroundings;
  const { workspace, home, folders, settings } = setup;
  const found = skillFinder()({ workspace, home, config: folders.config });
  const hadTool = trail.terms?.tools.some(({ name }) => name === 'skill');
  if (found.length === 0 && !hadTool) return undefined;

  const skills = found.filter((skill): skill is Skill => !('problem' in skill));
  const offered = skills.filter(({ isForModel }) => isForModel);
  const warnings = found.flatMap((skill) => ('problem' in skill ? [describeBroken(skill, workspace)] : []));
  // A skill that comes or goes during a run does not change its tools, which would cost the cache.
  const hasTool = settings.offeredTools?.includes('skill') ?? hadTool ?? true;
  if (!hasTool || (offered.length === 0 && !hadTool)) return { warnings };
  const prompt = describeSkills(offered, workspace, listingLimit(model.contextWindow));
  return { ...loading(surroundings, skills), prompt, warnings };
};

const loadedIn = ([first]: readonly Content[]) => (first?.type === 'text' && skillIn(first.text) ? [first.text] : []);

function loading(surroundings: Surroundings, skills: Skill[]) {
  const named = (asked: string) =>
    skills.find(({ name }) => name === asSkillName(asked)) ?? skills.find(({ alias }) => alias === asSkillName(asked));
  const tool = skillTool({
    pathOf: (name) => named(name)?.path,
    async load(name, args, maxChars) {
      const skill = named(name);
      if (skill?.isForModel) return success(loadSkill(skill, args, maxChars));
      if (skill) return failure(`Only the user can start this skill, with /${skill.name}.`);
      const offered = skills.filter(({ isForModel }) => isForModel);
      return failure(describeMatches(offered, name));
    },
  });
  const standing = standingTexts(surroundings, {
    textsIn: ({ message }) => (message.role === 'tool' && message.name === 'skill' ? loadedIn(message.content) : []),
    reminder: (text) => `The skill ${skillIn(text)} was removed to save room. Load it again if you still need it.`,
  });
  const afterCall: Extension['afterCall'] = async (_run, call, _effect, { content }) => {
    if (call.name === 'skill') for (const text of loadedIn(content)) standing.add(text, true);
    return undefined;
  };
  return { tools: [tool], guard: standing.guard, afterCall };
}
